"""The `pmuvet` command (docs/commands.md)."""

import signal
import sys

import typer

from pmuvet.cli import catalogue, cpu, discover, events, image, lab, period, report, run
from pmuvet.errors import Status, UsageError
from pmuvet.report.widgets import complain

app = typer.Typer(
    help="Tells whether a processor's performance counters tell the truth.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(image.image)
app.command()(report.report)
app.command()(discover.discover)
app.command()(lab.lab)
app.command()(events.encode)
app.command()(events.decode)
app.command()(period.period)
app.command()(cpu.cpu)
app.command("list")(catalogue.list_catalogue)


def main() -> None:
    # Being terminated must stop the target and report what came, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except UsageError as error:
        complain(error)
        sys.exit(Status.USAGE)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(Status.USAGE)
