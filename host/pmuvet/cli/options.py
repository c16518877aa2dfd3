"""Options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from pmuvet.base.errors import UsageError, unknown

_ENDS = ("poweroff", "reboot", "wait")

Only = Annotated[
    list[str] | None,
    typer.Option(metavar="ID,...", help="Only these checks. Takes patterns, such as 'pebs-*'."),
]
Skip = Annotated[
    list[str] | None, typer.Option(metavar="ID,...", help="Leave these checks out. Takes patterns.")
]
Expect = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Verdicts that set no status: a TOML file, or the shipped kvm or xen."),
]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="ID,...", help="Exit with 3 unless each of these checks reached a verdict."),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", envvar="PMUVET_VERBOSE", help="Print every check's tables too.")
]
Narrow = Annotated[
    bool,
    typer.Option(help="Narrow each deviation down in a further run, where that reboots no real machine."),
]
Experiments = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Run your own TOML file instead. May repeat.")
]
Soak = Annotated[str | None, typer.Option(metavar="TIME", help="Repeat each check for 90s, 10m, 8h, ...")]
End = Annotated[
    str | None, typer.Option(metavar="|".join(_ENDS), help="What follows the run; poweroff by default.")
]
Microcode = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Apply Intel microcode updates. May repeat.")
]
EventTables = Annotated[
    list[Path] | None,
    typer.Option("--event-table", metavar="FILE", help="Add events from Intel's or perf's JSON. May repeat."),
]
Cores = Annotated[
    list[str] | None,
    typer.Option(metavar="N,...|all", help="Run the whole plan on these cores, not on one of each kind."),
]
Folder = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the report.")]


def items(options: Sequence[str] | None) -> list[str]:
    return [item.strip() for option in options or () for item in option.split(",")]


def vet_end(end: str) -> None:
    if end not in _ENDS:
        raise unknown("ending", end, _ENDS)


def ending(given: str | None) -> str:
    end = _ENDS[0] if given is None else given
    vet_end(end)
    return end


def refuse_stick_options(chosen_by: str, **options: object) -> None:
    """The Linux runner would ignore them."""
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"--{name} is for the stick, not for {chosen_by}")
