"""Reads one `[[trials]]` table, and refuses what no processor could run."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pmuvet.base.fields import format_numbers
from pmuvet.base.mistakes import MistakeList, misspelt
from pmuvet.base.toml_table import Table
from pmuvet.kernels.declarations import BANDS, FURTHER_QUANTITIES, QUANTITIES, Kernel
from pmuvet.measures import MEASURES
from pmuvet.measures.measure import Measure
from pmuvet.plan.bands import TSC, Band, read_band
from pmuvet.processors.generic import GENERAL_COUNTERS, LEVELS
from pmuvet.processors.netburst import MODES

NEEDS = ("smt", "no-smt", "pebs", "anythread", "smi-count", "stick", "linux")
MOST_TRIALS = 1_000_000
"""In a plan, for one processor."""
MOST_STEPS = 24
WIDE_WINDOWS = {"paired", "part"}

_POSITIVE = range(1, 1 << 31)
_MOST_EXTRA_COUNTERS = 14
_MOST_PRIMERS = 4
_NUMBER = r"(?:0x[0-9a-fA-F]{1,16}|[0-9]{1,19})"
_STEP = re.compile(rf"(?:write|set|clear):(?:0x[0-9a-fA-F]{{1,8}}|[0-9]{{1,9}}):{_NUMBER}")
_FIXED = re.compile(r"f[0-6]")
_COUNTER_WORDS = ("first", "general", "fixed", "all")
_ROLES = ("trigger", "control", "workaround", "probe")

# A check file's key: the plan's key, and the values that it takes.
_NUMBER_SWEEPS = {
    "threads": ("thread", range(2)),
    "periods": ("period", _POSITIVE),
    "turns": ("turns", _POSITIVE),
    "filters": ("filter", range(16)),
    "shares": ("share", range(101)),
    "preloads": ("preload", range(1 << 64)),
}
_WORD_SWEEPS = {
    "siblings": ("sibling", ("halt", "spin", "kernel", "paired", "part")),
    "modes": ("mode", MODES),
}
# Keys that have the same name in a check file and in the plan.
_WORDS: dict[str, Collection[str]] = {
    "measure": MEASURES,
    "gate": ("global", "local"),
    "write": ("safe", "plain"),
    "reload": ("auto", "linux", "handler"),
    "pmi": ("self", "sibling"),
    "unmask": ("late", "early"),
}
_NUMBERS = {
    "ring": range(0, 4, 3),
    "repeats": _POSITIVE,
    "passes": range(1, MOST_TRIALS + 1),
    "sibling_turns": _POSITIVE,
    "learn": range(1, 1_000_001),
    "series": range(129),
}
_SWITCHES = ("histogram", "witness", "transcript")
TRIAL_KEYS = (
    *(
        "name",
        "role",
        "cpus",
        "except_cpus",
        "needs",
        "events",
        "levels",
        "kernels",
        "counters",
        "expect",
        "judge",
    ),
    *("sibling_kernel", "also", "steps", "prime", "limit", "force", "script", "when"),
    *_NUMBER_SWEEPS,
    *_WORD_SWEEPS,
    *_WORDS,
    *_NUMBERS,
    *_SWITCHES,
)


@dataclass(frozen=True)
class Extra:
    """An item of `also`."""

    table: Table
    event: str
    owner: str
    counter: str | None
    period: int | None
    mode: int
    """NetBurst's active-thread value."""


@dataclass
class Trials:
    table: Table
    role: str = "rule"
    events: list[str] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    sibling_kernel: Kernel | None = None
    counters: list[str] = field(default_factory=list)
    """Words such as `first`, general counters' numbers, and fixed counters' names."""
    also: list[Extra] = field(default_factory=list)
    expect: str | int | Band | None = None
    points: int = 1
    """Of the sweep, on one counter."""
    fields: dict[str, object] = field(default_factory=dict)
    """Those of the plan's group that are the same on every processor."""

    @property
    def measure(self) -> str:
        return self.table.get("measure", str, "script" if "script" in self.table else "count")

    @property
    def measurement(self) -> Measure:
        return MEASURES[self.measure]

    @property
    def forced(self) -> bool:
        return self.table.get("force", bool, False)

    @property
    def siblings(self) -> set[str]:
        return set(self.table.strings("siblings") or ["halt"])

    @property
    def levels(self) -> list[str]:
        return self.table.choices("levels", LEVELS) or ["user" if self.fields.get("ring") else "kernel"]

    @property
    def uses_sibling(self) -> bool:
        """Whether some of it cannot run with SMT off."""
        second_thread = 1 in self.table.numbers("threads", range(2))
        return second_thread or self.siblings != {"halt"} or any(e.owner == "sibling" for e in self.also)


def read_trials(table: Table, kind: str, kernels: Mapping[str, Kernel], defined: Sequence[Kernel]) -> Trials:
    """`defined` is the default for `kernels`."""
    trials = Trials(table)
    mistakes = MistakeList()
    with mistakes.catching():
        table.allow(TRIAL_KEYS)
    with mistakes.catching():
        if kind == "rule" and table.get("role", str, "rule") not in ("rule", "probe"):
            raise table.error("role", 'is for an erratum; add kind = "erratum"')
        trials.role = table.choice("role", _ROLES) if kind == "erratum" else table.get("role", str, "rule")
    with mistakes.catching():
        trials.kernels = [kernels[name] for name in table.choices("kernels", kernels)] or list(defined)
        if not trials.kernels and "script" in table:
            trials.kernels = [kernels["loop"]]
        if not trials.kernels:
            raise table.error("kernels", "is missing; see `pmuvet list kernels`")
        if "sibling_kernel" in table:
            trials.sibling_kernel = kernels[table.choice("sibling_kernel", kernels)]
            trials.fields["sibling_kernel"] = trials.sibling_kernel.name
    for read in _events, _counters, _also, _expect, _sweeps, _settings, _limit, _steps, _prime:
        with mistakes.catching():
            read(trials)
    mistakes.raise_any()
    _check_combination(trials)
    return trials


def _events(trials: Trials) -> None:
    trials.events = list(dict.fromkeys(trials.table.strings("events")))
    if not trials.events and "script" in trials.table:
        trials.events = ["cycles"]
    if not trials.events:
        raise trials.table.error("events", "is missing")


def _counters(trials: Trials) -> None:
    for item in trials.table.items("counters") or ["first"]:
        if item in _COUNTER_WORDS or _FIXED.fullmatch(str(item)):
            trials.counters.append(item)
        elif str(item)[:1].isalpha():
            raise trials.table.error("counters", misspelt("value", str(item), (*_COUNTER_WORDS, "0", "f0")))
        else:
            numbers = replace(trials.table, values={"counters": item}).numbers("counters", GENERAL_COUNTERS)
            trials.counters += map(str, numbers)


def _also(trials: Trials) -> None:
    if len(trials.table.items("also")) > _MOST_EXTRA_COUNTERS:
        raise trials.table.error("also", f"has more than {_MOST_EXTRA_COUNTERS} counters")
    items = [{"event": item} if isinstance(item, str) else item for item in trials.table.items("also")]
    for table in replace(trials.table, values={"also": items}).tables("also"):
        table.allow(("owner", "counter", "event", "period", "mode"))
        counter = table.values.get("counter")
        if counter not in (None, "same") and not _FIXED.fullmatch(str(counter)):
            counter = str(table.number("counter", GENERAL_COUNTERS))
        owner = table.choice("owner", ("self", "sibling"), "self")
        period = table.number("period", _POSITIVE) if "period" in table else None
        if period and owner != "self":
            raise table.error("period", "only the measuring thread's counters can do PEBS")
        mode = MODES.index(table.choice("mode", MODES, "any"))
        trials.also.append(Extra(table, table.get("event", str), owner, counter, period, mode))


def _expect(trials: Trials) -> None:
    table = trials.table
    if isinstance(table.values.get("expect"), int):
        trials.expect = table.number("expect", range(1 << 28))
    elif isinstance(table.values.get("expect"), float | dict) or table.values.get("expect") == TSC:
        band = trials.expect = read_band(table)
        if band.per.lower() == TSC:
            trials.fields["tsc"] = 1
        elif band.per and len(trials.also) == _MOST_EXTRA_COUNTERS:
            raise table.error("expect", f"with its own counter, also has more than {_MOST_EXTRA_COUNTERS}")
        elif band.per:
            trials.also.append(Extra(table, band.per, "self", None, None, MODES.index("any")))
    elif "expect" in table:
        words = (*QUANTITIES, *FURTHER_QUANTITIES, *BANDS, "zero", "nonzero", "unknown")
        trials.expect = table.choice("expect", words)


def _sweeps(trials: Trials) -> None:
    table = trials.table
    mistakes = MistakeList()
    sizes = {}
    for name, (key, choices) in _WORD_SWEEPS.items():
        with mistakes.catching():
            words = table.choices(name, choices)
            trials.fields[key], sizes[name] = ",".join(words), len(words)
    for name, (_, bounds) in _NUMBER_SWEEPS.items():
        with mistakes.catching():
            sizes[name] = sum((span[-1] - span[0]) // span.step + 1 for span in table.spans(name, bounds))
    mistakes.raise_any()
    if (points := math.prod(filter(None, sizes.values()))) > MOST_TRIALS:
        largest = max(sizes, key=sizes.__getitem__)
        raise table.error(largest, f"the sweep has {points:,} trials; the limit is {MOST_TRIALS:,}")
    for name, (key, bounds) in _NUMBER_SWEEPS.items():
        numbers = table.numbers(name, bounds)
        trials.fields[key], sizes[name] = format_numbers(numbers), len(numbers)
    trials.points = math.prod(filter(None, sizes.values()))


def _settings(trials: Trials) -> None:
    table = trials.table
    mistakes = MistakeList()
    lists = {"needs": NEEDS, "levels": LEVELS, "judge": ("intercept", "unflagged")}
    for key in table.values:
        with mistakes.catching():
            if key in _WORDS:
                trials.fields[key] = table.choice(key, _WORDS[key])
            elif key in _NUMBERS:
                trials.fields[key] = table.number(key, _NUMBERS[key])
            elif key in _SWITCHES:
                trials.fields[key] = int(table.get(key, bool))
            elif key in lists:
                table.choices(key, lists[key])
            elif key in ("name", "force", "script", "when"):
                table.get(key, bool if key == "force" else str)
    mistakes.raise_any()


def _limit(trials: Trials) -> None:
    if "limit" in trials.table:
        limit = trials.table.table("limit")
        limit.allow(("minimum", "align"))
        minimum, align = limit.number("minimum", range(1 << 31), 0), limit.number("align", _POSITIVE, 1)
        trials.fields["limit"] = f"{minimum}:{align}"


def _steps(trials: Trials) -> None:
    steps = trials.table.strings("steps")
    if len(steps) > MOST_STEPS or not all(map(_STEP.fullmatch, steps)):
        raise trials.table.error(
            "steps", f"give up to {MOST_STEPS} of write:MSR:VALUE, set:MSR:BITS, clear:MSR:BITS"
        )


def _prime(trials: Trials) -> None:
    table = trials.table
    if "prime" not in table:
        return
    selects = table.items("prime")
    if len(selects) > _MOST_PRIMERS or not all(type(each) is int and 0 <= each < 1 << 32 for each in selects):
        raise table.error("prime", f"give up to {_MOST_PRIMERS} event selects, as numbers")
    trials.fields["prime"] = ",".join(map(hex, selects))


def _measures_that(qualifies: Callable[[Measure], bool]) -> str:
    *others, last = (f'"{name}"' for name, measure in MEASURES.items() if qualifies(measure))
    return f"{', '.join(others)} or {last}" if others else last


def _check_combination(trials: Trials) -> None:
    table, measure = trials.table, trials.measurement
    periods = table.items("periods")
    ring = trials.fields.get("ring", 0)
    kernels = filter(None, [*trials.kernels, trials.sibling_kernel])
    barred = [kernel.name for kernel in kernels if ring not in kernel.rings]
    rules = [
        (measure.has_period and not periods, "periods", f"is needed to measure {measure.name}"),
        (
            not (measure.has_period or measure.takes_script)
            and periods
            and not (table.address and "periods" in table.inherited),
            "periods",
            f"a {measure.name} has no period; set measure to {_measures_that(lambda each: each.has_period)}",
        ),
        (
            not measure.allows_wide_window and trials.siblings & WIDE_WINDOWS,
            "siblings",
            f"paired and part need measure = {_measures_that(lambda each: each.allows_wide_window)}",
        ),
        (
            not measure.counts_events and trials.expect not in (None, *QUANTITIES, "zero", "unknown"),
            "expect",
            f"{trials.expect} needs measure = {_measures_that(lambda each: each.counts_events)}; "
            "name one of the kernel's quantities",
        ),
        (
            trials.fields.get("pmi") == "sibling" and trials.siblings != {"spin"},
            "pmi",
            'needs siblings = "spin"',
        ),
        (measure.takes_script != ("script" in table), "script", 'and measure = "script" go together'),
        (
            measure.takes_script and (trials.also or "expect" in table),
            "script",
            "takes the place of also and expect",
        ),
        (barred, "ring", f"the kernel {', '.join(barred)} cannot run in ring {ring}"),
    ]
    mistakes = MistakeList()
    for broken, key, cause in rules:
        if broken:
            mistakes.add(table.error(key, cause))
    mistakes.raise_any()
