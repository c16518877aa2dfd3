"""`pmuvet list`."""

import json
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.base.errors import UsageError, unknown
from pmuvet.cli.event_list import print_events
from pmuvet.cli.options import EventTables, JsonOption
from pmuvet.report.terminal.catalogue_tables import (
    CATALOGUES,
    catalogue_table,
    chosen_rows,
    coverage_by_processor,
)

_NAMES = (*CATALOGUES, "events")
_BY_PROCESSOR = ("checks", "errata", "census", "workarounds")


def list_catalogue(
    catalogue: Annotated[str, typer.Argument(metavar="|".join(_NAMES))],
    as_json: JsonOption = False,
    pattern: Annotated[
        str | None, typer.Argument(metavar="[PATTERN]", help="Part of a name, or one with * and ?.")
    ] = None,
    cpu: Annotated[
        str | None,
        typer.Option("--cpu", metavar="CPU", help="Only this processor's events, checks or errata."),
    ] = None,
    event_table: EventTables = None,
) -> None:
    """Show a catalogue."""
    if catalogue not in _NAMES:
        raise unknown("catalogue", catalogue, _NAMES)
    if catalogue == "events":
        if cpu is None:
            raise UsageError("`list events` needs --cpu; `pmuvet list processors` has the names")
        print_events(cpu, pattern or "", event_table or (), as_json)
        return
    if event_table:
        raise UsageError(f"--event-table is for `list events`, not `list {catalogue}`")
    if cpu and catalogue not in _BY_PROCESSOR:
        raise UsageError(f"--cpu is for events, {', '.join(_BY_PROCESSOR)}; not for `list {catalogue}`")
    load, keys = CATALOGUES[catalogue]
    rows = chosen_rows(load(), pattern, cpu)
    if as_json:
        print(json.dumps(rows, indent=1))
    else:
        Console().print(catalogue_table(rows, keys))
    if catalogue == "errata" and not (as_json or pattern or cpu):
        coverage = coverage_by_processor()
        print()
        Console().print(catalogue_table(coverage, tuple(coverage[0])))
        print("`pmuvet list census` says why each of the unchecked has no check.")
