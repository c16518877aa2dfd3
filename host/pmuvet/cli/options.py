"""Gives commands the options that targets/options.py declares, and a few others that several take."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

import typer

from pmuvet.targets.options import OF_CHECKS, OPTIONS, RunOptions


def _declared(name: str) -> Any:
    option = OPTIONS[name]
    flags = f"{option.flag}/--{option.switch}" if option.default is True else option.flag
    text = f"{option.help} Or set {option.env}." if option.env else option.help
    return typer.Option(flags, metavar=option.metavar or None, help=text)


Expect = Annotated[str | None, _declared("expect")]
Require = Annotated[list[str] | None, _declared("require")]
EventTables = Annotated[list[Path] | None, _declared("event_table")]
Verbose = Annotated[
    bool, typer.Option("--verbose", envvar="PMUVET_VERBOSE", help="Print every check's tables too.")
]
Folder = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the report.")]
CpuOption = Annotated[str, typer.Option("--cpu", metavar="CPU", help="A name from `pmuvet list processors`.")]
FIRST_SEED = 1
Seed = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, max=2**63, help=f"Generate the programs from this seed; {FIRST_SEED} by default."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def all_but(*names: str) -> list[str]:
    return [name for name in OPTIONS if name not in names]


SURVEY_OPTIONS = all_but(*OF_CHECKS)


def takes(names: Iterable[str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds these options to the signature that Typer reads. The command gets them as `options`."""
    added = list(map(_parameter, names))

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_options(**given: Any) -> None:
            values = {each.name: OPTIONS[each.name].parse(given.pop(each.name)) for each in added}
            command(options=RunOptions(**values), **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
        with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return with_options

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    option = OPTIONS[name]
    kind: Any = GenericAlias(list, option.kind) if option.is_list else option.kind
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, _declared(name)],
    )
