"""The `pmuvet` command (docs/commands.md)."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pmuvet.base.tools import built_file

# Each command's module and function.
_COMMANDS = {
    **{name: ("run", name) for name in ("run", "discover")},
    **{name: (name, name) for name in ("image", "report", "diff", "lab", "accept", "bundle")},
    **{name: ("survey", name) for name in ("survey", "measure")},
    **{name: ("encode", name) for name in ("encode", "decode")},
    **{name: (name, name) for name in ("metrics", "period", "cpu", "sim")},
    "list": ("list_command", "list_catalogue"),
}


class _Commands(TyperGroup):
    """Imports a command when it is called, so that each starts without the libraries of the others."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # A mistyped name is matched against all of them.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            module, function = _COMMANDS[name]
            single = typer.Typer(add_completion=False, rich_markup_mode=None)
            single.command(name)(getattr(import_module(f"{__name__}.{module}"), function))
            self.commands[name] = typer.main.get_command(single)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Typer would exit with 1, which means a finding.
            raise RuntimeError("a file ended early") from error


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata  # Slow to load, and only this option needs it.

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
