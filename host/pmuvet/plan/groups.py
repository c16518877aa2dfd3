"""Turns one `[[trials]]` table into the plan's groups for one processor."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pmuvet.fields import format_numbers
from pmuvet.kernels import QUANTITIES
from pmuvet.plan.checks import NEEDS
from pmuvet.plan.events import GENERAL_COUNTERS, LEVELS, Event, resolve_event
from pmuvet.plan.processors import Processor
from pmuvet.plan.table import Table

_POSITIVE = range(1, 1 << 31)
_DEFAULT_REPEATS = 3
_MOST_STEPS = 24
_MOST_EXTRA_COUNTERS = 8
_NUMBER = r"(?:0x[0-9a-fA-F]{1,16}|[0-9]{1,19})"
_STEP = re.compile(rf"(?:write|set|clear):{_NUMBER}:{_NUMBER}")
_FIXED = re.compile(r"f[0-9]")

# A check file's key: the plan's key, and the values that it takes.
_NUMBER_SWEEPS = {
    "threads": ("thread", range(2)),
    "periods": ("period", _POSITIVE),
    "turns": ("turns", _POSITIVE),
    "shares": ("share", range(101)),
    "preloads": ("preload", range(1 << 64)),
}
_WORD_SWEEPS = {
    "siblings": ("sibling", ("halt", "spin", "kernel", "paired", "part")),
    "modes": ("mode", ("none", "single", "both", "any")),
}
# Keys that have the same name in a check file and in the plan.
_WORDS = {
    "measure": ("count", "overflow", "sample", "pebs"),
    "gate": ("global", "local"),
    "write": ("safe", "plain"),
    "reload": ("auto", "linux", "handler"),
    "pmi": ("self", "sibling"),
}
_NUMBERS = {
    "ring": range(0, 4, 3),
    "repeats": _POSITIVE,
    "passes": _POSITIVE,
    "sibling_turns": _POSITIVE,
    "learn": _POSITIVE,
    "series": range(129),
}
_SWITCHES = ("histogram", "witness")
KEYS = (
    *("name", "role", "cpus", "needs", "events", "levels", "kernels", "counters", "expect", "judge"),
    *("sibling_kernel", "also", "steps", "limit"),
    *_NUMBER_SWEEPS,
    *_WORD_SWEEPS,
    *_WORDS,
    *_NUMBERS,
    *_SWITCHES,
)


@dataclass
class Group:
    role: str
    fields: dict[str, object]
    """For the firmware."""
    notes: dict[str, object]
    """For the judge."""
    tries: int
    """In one pass, on a machine that can run every point."""


def build_groups(trial: Table, role: str, processor: Processor, kernels: Collection[str]) -> Iterator[Group]:
    """One group for each event and kernel. What the processor lacks is left out."""
    if processor.driver != "netburst" and set(trial.strings("modes")) - {"any"}:
        return
    for name in trial.strings("events"):
        event = resolve_event(name, processor.events)
        if event is None:
            continue
        for kernel in trial.choices("kernels", kernels):
            if group := _group(trial.over(event.workarounds), role, processor, event, kernel, kernels):
                yield group


def _group(
    trial: Table, role: str, processor: Processor, event: Event, kernel: str, kernels: Collection[str]
) -> Group | None:
    levels = trial.choices("levels", LEVELS) or ["user" if trial.get("ring", int, 0) else "kernel"]
    general, fixed = _counters(trial, event)
    also = [_extra_counter(extra, processor, levels) for extra in trial.tables("also")]
    if not (general or fixed) or None in also:
        return None
    if len(also) > _MOST_EXTRA_COUNTERS:
        raise trial.error("also", f"has more than {_MOST_EXTRA_COUNTERS} counters")

    expect = trial.choice("expect", (*QUANTITIES, "zero", "nonzero", "unknown"), event.counts)
    numbers = {key: trial.numbers(name, bounds) for name, (key, bounds) in _NUMBER_SWEEPS.items()}
    words = {key: trial.choices(name, choices) for name, (key, choices) in _WORD_SWEEPS.items()}
    fields: dict[str, object] = {
        "needs": ",".join(dict.fromkeys(trial.choices("needs", NEEDS) + event.needs)),
        "kernel": kernel,
        "event": hex(event.encode(processor.driver, levels)),
        "counts": "unknown" if expect == "nonzero" else expect,
        "counter": ",".join(filter(None, [format_numbers(general), *fixed])),
        **{key: format_numbers(values) for key, values in numbers.items()},
        **{key: ",".join(values) for key, values in words.items()},
        **_settings(trial, kernels),
        "also": ",".join(filter(None, also)),
    }
    judged = trial.choices("judge", ("intercept", "unflagged")) + ["nonzero"] * (expect == "nonzero")
    notes: dict[str, object] = {
        "role": role,
        "label": trial.get("name", str, ""),
        "what": event.name,
        "judge": ",".join(judged),
    }
    sizes = [len(general) + len(fixed), *map(len, numbers.values()), *map(len, words.values())]
    tries = math.prod(filter(None, sizes)) * trial.get("repeats", int, _DEFAULT_REPEATS)
    return Group(role, fields, notes, tries)


def _counters(trial: Table, event: Event) -> tuple[list[int], list[str]]:
    """Words choose among the counters that can count the event; numbers are taken as they are."""
    own_fixed = [] if event.fixed is None else [f"f{event.fixed}"]
    general: list[int] = []
    fixed: list[str] = []
    for item in trial.items("counters") or ["first"]:
        if item in ("all", "general"):
            general += event.general
        if item in ("all", "fixed"):
            fixed += own_fixed
        if item == "first":
            general += event.general[:1]
            fixed += [] if event.general else own_fixed
        if _FIXED.fullmatch(str(item)):
            fixed.append(item)
        elif item not in ("all", "general", "fixed", "first"):
            general += Table({"counters": item}, trial.place).numbers("counters", GENERAL_COUNTERS)
    return sorted(set(general)), sorted(set(fixed))


def _settings(trial: Table, kernels: Collection[str]) -> dict[str, object]:
    settings: dict[str, object] = {
        **{key: trial.choice(key, choices) for key, choices in _WORDS.items() if key in trial},
        **{key: trial.number(key, bounds) for key, bounds in _NUMBERS.items() if key in trial},
        **{key: int(trial.get(key, bool)) for key in _SWITCHES if key in trial},
    }
    if settings.get("measure", "count") != "count" and not trial.items("periods"):
        raise trial.error("periods", f"is needed to measure {settings['measure']}")
    if "sibling_kernel" in trial:
        settings["sibling_kernel"] = trial.choice("sibling_kernel", kernels)
    if "limit" in trial:
        limit = trial.table("limit")
        limit.allow(("minimum", "align"))
        settings["limit"] = (
            f"{limit.number('minimum', range(1 << 31), 0)}:{limit.number('align', _POSITIVE, 1)}"
        )
    steps = trial.strings("steps")
    if len(steps) > _MOST_STEPS or not all(map(_STEP.fullmatch, steps)):
        raise trial.error(
            "steps", f"give up to {_MOST_STEPS} of write:MSR:VALUE, set:MSR:BITS, clear:MSR:BITS"
        )
    return settings | {"steps": ",".join(steps)}


def _extra_counter(extra: Table, processor: Processor, levels: Collection[str]) -> str | None:
    extra.allow(("owner", "counter", "event", "period"))
    event = resolve_event(extra.get("event", str), processor.events)
    if event is None:
        return None
    counter = extra.values.get("counter")
    if counter != "same" and not _FIXED.fullmatch(str(counter)):
        counter = extra.number("counter", GENERAL_COUNTERS)
    parts = [extra.choice("owner", ("self", "sibling"), "self"), counter]
    parts.append(hex(event.encode(processor.driver, levels)))
    if "period" in extra:
        parts.append(extra.number("period", _POSITIVE))
    return ":".join(map(str, parts))
