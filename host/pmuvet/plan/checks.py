"""Loads check files, and picks among them."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from pmuvet.errors import UsageError, unknown
from pmuvet.inputs.mistakes import Collector
from pmuvet.inputs.table import Table
from pmuvet.kernels import Kernel, shipped_kernels, special_kernels
from pmuvet.plan.event_strings import split_table
from pmuvet.plan.own_kernels import own_kernels
from pmuvet.plan.trials import NEEDS, TRIAL_KEYS, Trials, read_trials
from pmuvet.processors.revisions import Revisions, read_revisions

SHIPPED = Path(__file__).parent.parent / "checks"

METHODS = ("core-clocks", "distribution", "limit", "period-average", "thread-filter")
"""The ways of judging that a file may name."""

_BOUNDS = ("at_most", "sound_from", "sound_multiples")
_KEYS = (
    "id",
    "kind",
    "aliases",
    "title",
    "source",
    "source_amd",
    "prediction",
    "predicts",
    *_BOUNDS,
    "resembles",
    "resemblance",
    "on_request",
    "guessed",
    "method",
    "applies",
    "cpus",
    "affects",
    "needs",
    "soak",
    "every_cpu",
    "defaults",
    "trials",
    "kernel",
)
_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,30}", re.ASCII)
_SOAK_SECONDS = range(1_000_000_001)
_TIME = re.compile(r"(\d+(?:\.\d+)?) *(s|m|min|h|d)?", re.ASCII)
_UNITS = {None: 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True, eq=False)
class Check:
    id: str
    kind: str
    aliases: list[str]
    title: str
    source: str
    prediction: str
    predicts: str | None
    bounds: dict[str, int]
    """What an erratum's source says of its size, and of the periods that it spares."""
    resembles: str
    resemblance: str
    on_request: str
    """Why it runs only when it is named."""
    method: str | None
    applies: str
    needs: list[str]
    soak: int
    file: Table
    trials: list[Trials] = field(default_factory=list)
    """Each `[[trials]]` table, over the file's defaults."""
    own_kernels: list[Kernel] = field(default_factory=list)
    affects: list[Revisions] = field(default_factory=list)
    every_cpu: bool = False
    source_amd: str = ""
    """What takes the place of `source` on AMD's processors."""
    guessed: bool = False
    """Its source states no trigger, so the one here is a guess."""


def load_check(path: Path) -> Check:
    file = Table.read(path)
    mistakes = Collector()
    with mistakes.catching():
        file.allow((*_KEYS, *TRIAL_KEYS))
    with mistakes.catching():
        file.table("defaults").allow(TRIAL_KEYS)
    tables: list[Table] = []
    with mistakes.catching():
        defaults = file.table("defaults").only(TRIAL_KEYS).over(file.only(set(TRIAL_KEYS) - set(_KEYS)))
        tables = [table.over(defaults) for table in file.tables("trials") or [file.only(())]]
    with mistakes.catching():
        check = _heading(file)
    with mistakes.catching():
        own = own_kernels(file, tables)
        kernels = shipped_kernels() | special_kernels() | own
        # A table that names no kernel runs those that the file defines.
        defined = [own[name] for name in file.table("kernel").values]
        trials = []
        for table in tables:
            with mistakes.catching():
                if file.values.get("every_cpu") is True and "threads" in table:
                    raise table.error("threads", "every_cpu already runs each trial on each thread")
                trials += _read_parts(table, file.values.get("kind", "rule"), kernels, defined)
    mistakes.raise_any()
    used = {kernel.name for each in trials for kernel in (*each.kernels, each.sibling_kernel) if kernel}
    special = [kernel for name, kernel in special_kernels().items() if name in used]
    return replace(check, trials=trials, own_kernels=[*own.values(), *special])


def _read_parts(table: Table, kind: str, kernels: dict[str, Kernel], defined: list[Kernel]) -> list[Trials]:
    mistakes, parts = Collector(), [table]
    with mistakes.catching():
        parts = split_table(table)
    with mistakes.catching():
        trials = [read_trials(part, kind, kernels, defined) for part in parts]
    mistakes.raise_any()
    return trials


def _heading(file: Table) -> Check:
    kind = file.choice("kind", ("rule", "erratum"), "rule")
    name = file.get(
        "id", str, re.sub(r"[^A-Za-z0-9_.]+", "-", file.path.stem).strip("-_.")[:31] or "experiment"
    )
    for key, names in ("id", [name]), ("aliases", file.strings("aliases")):
        if not all(map(_ID.fullmatch, names)):
            raise file.error(key, "use up to 31 letters, digits, dots and dashes")
    for key in "predicts", "guessed", "resembles", *_BOUNDS:
        if kind == "rule" and key in file:
            raise file.error(key, 'is for an erratum; add kind = "erratum"')
    return Check(
        id=name,
        kind=kind,
        aliases=file.strings("aliases"),
        title=file.get("title", str, name),
        source=file.get("source", str, ""),
        prediction=file.get("prediction", str, ""),
        predicts=file.choice("predicts", ("more", "fewer", "any"), "any") if kind == "erratum" else None,
        bounds={key: file.number(key, range(1, 1 << 63)) for key in _BOUNDS if key in file},
        resembles=file.get("resembles", str, ""),
        resemblance=file.get("resemblance", str, ""),
        source_amd=file.get("source_amd", str, ""),
        guessed=file.get("guessed", bool, False),
        on_request=file.get("on_request", str, ""),
        method=file.choice("method", METHODS) if "method" in file else None,
        applies=file.get("applies", str, ""),
        needs=file.choices("needs", NEEDS),
        soak=file.number("soak", _SOAK_SECONDS, 0),
        file=file,
        affects=read_revisions(file),
        every_cpu=file.get("every_cpu", bool, False),
    )


class Heading(NamedTuple):
    """Enough of a shipped check to choose it by, and far quicker to read than the whole."""

    id: str
    kind: str
    aliases: list[str]
    on_request: str


_Named = TypeVar("_Named", bound=Check | Heading)


@functools.cache
def shipped_headings() -> list[Heading]:
    """Rules come first: they establish whether the counters work at all."""
    files = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in SHIPPED.glob("*.toml")}
    headings = (
        Heading(name, file.get("kind", "rule"), file.get("aliases", []), file.get("on_request", ""))
        for name, file in files.items()
    )
    return sorted(headings, key=lambda each: (each.kind != "rule", each.id))


@functools.cache
def _shipped(name: str) -> Check:
    return load_check(SHIPPED / f"{name}.toml")


def shipped_checks() -> list[Check]:
    return [_shipped(heading.id) for heading in shipped_headings()]


def select_checks(checks: Sequence[_Named], names: Sequence[str]) -> list[_Named]:
    """Those with these identifiers or aliases, in any letter case; the standard ones if none is named."""
    ids = {name.casefold(): check.id for check in checks for name in (check.id, *check.aliases)}
    for name in names:
        if name.casefold() not in ids:
            raise unknown("check", name, (check.id for check in checks))
    wanted = {ids[name.casefold()] for name in names}
    return [check for check in checks if (check.id in wanted if wanted else not check.on_request)]


def load_experiments(paths: Sequence[Path]) -> list[Check]:
    mistakes = Collector()
    checks: dict[str, Check] = {}
    for path in {path.resolve(): path for path in paths}.values():
        with mistakes.catching():
            check = load_check(path)
            if (first := checks.setdefault(check.id.casefold(), check)) is not check:
                raise check.file.error(
                    "id", f"{first.file.path} is also called {check.id}; give one another id"
                )
    mistakes.raise_any()
    return list(checks.values())


def choose_checks(experiments: Sequence[Check], names: Sequence[str]) -> list[Check]:
    """What `--experiment` and `--only` select. An experiment replaces the shipped check that has its id."""
    if experiments and not names:
        return list(experiments)
    replaced = {check.id.casefold() for check in experiments}
    offered: list[Check | Heading] = [
        each for each in shipped_headings() if each.id.casefold() not in replaced
    ]
    selected = select_checks([*offered, *experiments], names)
    chosen = [each if isinstance(each, Check) else _shipped(each.id) for each in selected]
    return chosen if any(check in experiments for check in chosen) else [*chosen, *experiments]


def soaked(checks: Sequence[Check], time: str | None) -> list[Check]:
    """`time` is the value of `--soak`."""
    if time is None:
        return list(checks)
    match = _TIME.fullmatch(time.strip().lower())
    seconds = round(float(match[1]) * _UNITS[match[2]]) if match and len(time) < 20 else 0
    if not seconds or seconds not in _SOAK_SECONDS:
        raise UsageError(f"bad time {time!r} for --soak; write a second or more as 90s, 10m, 8h or 2d")
    return [replace(check, soak=seconds) for check in checks]
