"""The `pmuvet` command (docs/commands.md)."""

import signal
import sys
from importlib import metadata
from typing import Annotated

import typer

from pmuvet.cli import catalogue, cpu, diff, discover, events, image, lab, period, report, run, sim
from pmuvet.errors import Status, UsageError
from pmuvet.report.widgets import complain
from pmuvet.tools import built_file

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(image.image)
app.command()(report.report)
app.command()(discover.discover)
app.command()(diff.diff)
app.command()(lab.lab)
app.command()(events.encode)
app.command()(events.decode)
app.command()(period.period)
app.command()(cpu.cpu)
app.command()(sim.sim)
app.command("list")(catalogue.list_catalogue)


def _print_version(wanted: bool) -> None:
    if wanted:
        build = built_file("build-id").read_text().strip()
        print(f"pmuvet {metadata.version('pmuvet')}, firmware build {build}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Tells whether a processor's performance counters tell the truth."""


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
