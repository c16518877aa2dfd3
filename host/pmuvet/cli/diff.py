"""`pmuvet diff`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.cli.options import JsonOption
from pmuvet.report.diff import compare
from pmuvet.report.diff.snapshot import read_report
from pmuvet.report.terminal.differences import print_changes


def diff(
    before: Annotated[Path, typer.Argument(metavar="DIR", help="The earlier report.")],
    after: Annotated[Path, typer.Argument(metavar="DIR", help="The later one.")],
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two reports, and exit with 1 if anything did."""
    old, new = read_report(before), read_report(after)
    changes = compare(old, new)
    if as_json:
        print(json.dumps({"changes": [change._asdict() for change in changes]}, indent=1))
    else:
        print_changes(Console(), changes, {run.origin for run in (*old, *new)})
    raise typer.Exit(int(bool(changes)))
