"""Loads check files, and picks among them."""

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, TypeVar

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.program_sign import ProgramSign
from pmuvet.base.toml_table import Table
from pmuvet.kernels.declarations import Kernel, shipped_kernels, special_kernels
from pmuvet.log.model import Boot
from pmuvet.plan.event_strings import split_table
from pmuvet.plan.own_kernels import own_kernels
from pmuvet.plan.step_sweeps import split_steps
from pmuvet.plan.trials import NEEDS, TRIAL_KEYS, Trials, read_trials
from pmuvet.processors.revisions import Revisions, read_revisions

SHIPPED = Path(__file__).parent.parent / "checks"

METHODS = ("core-clocks", "distribution", "limit", "period-average", "replay", "thread-filter")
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
    "program",
    "on_request",
    "guessed",
    "method",
    "applies",
    "narrows",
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
class CheckFile:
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
    asked: bool = False
    """The user chose it, and so is told even if it does not apply."""
    narrows: str = ""
    """If pmuvet wrote it to narrow a deviation down: the trial that it starts from."""
    program: ProgramSign = field(default_factory=ProgramSign)


def load_check(path: Path) -> CheckFile:
    file = Table.read(path)
    mistakes = MistakeList()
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
    mistakes, parts = MistakeList(), [table]
    with mistakes.catching():
        parts = [part for each in split_steps(table) for part in split_table(each)]
    with mistakes.catching():
        trials = [read_trials(part, kind, kernels, defined) for part in parts]
    mistakes.raise_any()
    return trials


def _heading(file: Table) -> CheckFile:
    kind = file.choice("kind", ("rule", "erratum"), "rule")
    name = file.get(
        "id", str, re.sub(r"[^A-Za-z0-9_.]+", "-", file.path.stem).strip("-_.")[:31] or "experiment"
    )
    for key, names in ("id", [name]), ("aliases", file.strings("aliases")):
        if not all(map(_ID.fullmatch, names)):
            raise file.error(key, "use up to 31 letters, digits, dots and dashes")
    for key in "predicts", "guessed", "resembles", "program", *_BOUNDS:
        if kind == "rule" and key in file:
            raise file.error(key, 'is for an erratum; add kind = "erratum"')
    return CheckFile(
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
        narrows=file.get("narrows", str, ""),
        needs=file.choices("needs", NEEDS),
        soak=file.number("soak", _SOAK_SECONDS, 0),
        program=ProgramSign.read(file),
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


_Named = TypeVar("_Named", bound=CheckFile | Heading)
Names = Mapping[str, Sequence[str]]
"""Each check's aliases, by its ID."""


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
def shipped_check(name: str) -> CheckFile:
    return load_check(SHIPPED / f"{name}.toml")


def shipped_checks() -> list[CheckFile]:
    return [shipped_check(heading.id) for heading in shipped_headings()]


def check_names(experiments: Sequence[CheckFile]) -> Names:
    """Those of the experiments, and then of the shipped checks that they do not replace."""
    return {check.id: check.aliases for check in (*experiments, *_offered(experiments))}


def logged_names(boots: Iterable[Boot]) -> Names:
    """Those of the logs' checks, which may be a user's own, and then of the shipped ones."""
    logged = (check for boot in boots for core in boot.cores for check in core.checks)
    known = {check.id: list(filter(None, check.fields.get("aliases", "").split(","))) for check in logged}
    for check in shipped_headings():
        known.setdefault(check.id, []).extend(check.aliases)
    return known


def ids_by_name(known: Names) -> dict[str, str]:
    """By each ID and alias, in lower case. The first check to have a name keeps it."""
    return {name.casefold(): each for each in reversed(list(known)) for name in (each, *known[each])}


def find_ids(names: Sequence[str], known: Names) -> list[str]:
    """Of the checks with exactly these IDs or aliases, in any letter case."""
    ids = ids_by_name(known)
    for name in names:
        if name.casefold() not in ids:
            raise unknown("check", name, known)
    return list(dict.fromkeys(ids[name.casefold()] for name in names))


def _is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def _matching(checks: Sequence[_Named], name: str) -> list[_Named]:
    """Those that an ID, an alias or a shell-style pattern names. There is at least one."""
    if not _is_pattern(name):
        ids = {each.casefold(): check for check in checks for each in (check.id, *check.aliases)}
        if name.casefold() not in ids:
            raise unknown("check", name, (check.id for check in checks))
        return [ids[name.casefold()]]
    found = [
        check
        for check in checks
        if any(fnmatchcase(each.casefold(), name.casefold()) for each in (check.id, *check.aliases))
    ]
    if not found:
        raise UsageError(f"no check matches {name!r}; `pmuvet list checks` shows them")
    return found


def select_checks(checks: Sequence[_Named], names: Sequence[str]) -> list[_Named]:
    """Those with these IDs or aliases, or that match these patterns; the standard ones if none is named.

    A check that runs only on request may hang a machine, take long or be untried, so no pattern brings it in.
    """
    wanted = set()
    for name in names:
        found = _matching(checks, name)
        taken = [check.id for check in found if not (check.on_request and _is_pattern(name))]
        if not taken:
            ids = ", ".join(check.id for check in found)
            raise UsageError(f"{name!r} matches only checks that must be named in full: {ids}")
        wanted.update(taken)
    return [check for check in checks if (check.id in wanted if wanted else not check.on_request)]


def load_experiments(paths: Sequence[Path]) -> list[CheckFile]:
    mistakes = MistakeList()
    checks: dict[str, CheckFile] = {}
    for path in {path.resolve(): path for path in paths}.values():
        with mistakes.catching():
            check = replace(load_check(path), asked=True)
            if (first := checks.setdefault(check.id.casefold(), check)) is not check:
                raise check.file.error(
                    "id", f"{first.file.path} is also called {check.id}; give one another id"
                )
    mistakes.raise_any()
    return list(checks.values())


def _offered(experiments: Sequence[CheckFile]) -> list[CheckFile | Heading]:
    """An experiment replaces the shipped check that has its id."""
    replaced = {check.id.casefold() for check in experiments}
    return [*(each for each in shipped_headings() if each.id.casefold() not in replaced), *experiments]


def choose_checks(
    experiments: Sequence[CheckFile], names: Sequence[str], skip: Sequence[str] = ()
) -> list[CheckFile]:
    """What `--experiment`, `--only` and `--skip` select."""
    selected = experiments if experiments and not names else select_checks(_offered(experiments), names)
    chosen = [
        each if isinstance(each, CheckFile) else replace(shipped_check(each.id), asked=bool(names))
        for each in selected
    ]
    if not any(check in experiments for check in chosen):
        chosen += experiments
    return skip_checks(chosen, experiments, skip)


def skip_checks(
    chosen: Sequence[CheckFile], experiments: Sequence[CheckFile], skip: Sequence[str]
) -> list[CheckFile]:
    """`skip` may name checks that were not chosen, so that one list can serve several plans."""
    skipped = {check.id for name in skip for check in _matching(_offered(experiments), name)}
    if not (left := [check for check in chosen if check.id not in skipped]):
        raise UsageError(f"skipping {', '.join(skip)} leaves no check to run")
    return left


def soaked(checks: Sequence[CheckFile], time: str | None) -> list[CheckFile]:
    """`time` is the value of `--soak`."""
    if time is None:
        return list(checks)
    match = _TIME.fullmatch(time.strip().lower())
    seconds = round(float(match[1]) * _UNITS[match[2]]) if match and len(time) < 20 else 0
    if not seconds or seconds not in _SOAK_SECONDS:
        raise UsageError(f"bad time {time!r} for --soak; write a second or more as 90s, 10m, 8h or 2d")
    return [replace(check, soak=seconds) for check in checks]
