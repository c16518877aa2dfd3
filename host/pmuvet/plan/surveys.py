"""The checks of `survey`, `survey --opcodes` and `measure`, which are made of scans (docs/tools.md)."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, TypeVar

from pmuvet.base.errors import UsageError
from pmuvet.events.model import EventError
from pmuvet.events.names import matching_names
from pmuvet.kernels.declarations import Kernel, may_trap, shipped_kernels
from pmuvet.plan.compiler import plan_line
from pmuvet.plan.resolve import resolve_event
from pmuvet.plan.subjects import event_lines, subject, subjects
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import Event

if TYPE_CHECKING:
    from pmuvet.kernels.forms import Form

_Item = TypeVar("_Item")

# Manuals do not say in which ring INT retires; the others repeat what shorter kernels do.
_NOT_SURVEYED = ("interrupts", "snippet", "long")
_MIXED, _CHASES = "mixed", "chase-"
_KERNELS_IN_A_SCAN = 10
_FORMS_IN_A_SCAN, _SCANS_IN_A_BLOCK = 16, 8
_TURNS_WITH_EXITS = 12
"""Few enough for a window to pass between two ticks of a host's timer, and more than the judge allows for."""
_TEST_REPEATS = 5
_LONGEST_LIST = 500
_OPCODE_EVENTS = ("instructions", "branches", "loads", "stores")
# These count instructions that load or store, where the others count micro-operations.
_COUNTS_INSTRUCTIONS = re.compile("(MEM_)?INST_RETIRED")


def event_survey(
    processors: Sequence[Processor], patterns: Sequence[str], for_stick: Collection[int] = ()
) -> list[str]:
    lines = {each.name: subjects(matching_names(each, patterns), each, for_stick) for each in processors}
    for pattern in patterns:
        if not any(matching_names(each, [pattern]) for each in processors):
            cpu = processors[0].name if len(processors) < 4 else "CPU"
            raise UsageError(f"no event matches {pattern!r}; see `pmuvet list events --cpu {cpu}`")
    return [
        check_line("survey", "Each event counts what it claims"),
        *scans(filter(can_lead, library()), "library", lead=1),
        *scans(filterfalse(can_lead, library()), "library"),
        *_tests(processors),
        *event_lines(lines),
    ]


def library() -> list[Kernel]:
    """The runner tries each event on the first."""
    kernels = (
        each for each in shipped_kernels().values() if 3 in each.rings and each.name not in _NOT_SURVEYED
    )
    return sorted(kernels, key=lambda kernel: kernel.name != _MIXED)


def scans(kernels: Iterable[Kernel], test: str, **fields: object) -> list[str]:
    return [_scan(some, test, **fields) for some in _chunks(list(kernels), _KERNELS_IN_A_SCAN)]


def can_lead(kernel: Kernel) -> bool:
    """Whether the tests may run on it: in either ring, and on both siblings at once."""
    return 0 in kernel.rings and not kernel.microcoded and not kernel.name.startswith(_CHASES)


def controls(processors: Sequence[Processor]) -> list[str]:
    """A last block, which shows that each counter can count."""
    lines = {
        each.name: [
            subject(
                resolve_event(name, each, ["user"]), each, quantity=None, errata=None, mask=None, control=1
            )
            for name in ("instructions", "cycles")
            if name in generic_events(each)
        ]
        for each in processors
    }
    loop = [shipped_kernels()["loop"]]
    # Linux may not say which counter it gave, and then only the second runs.
    return [*(_scan(loop, "control", each=each) for each in ("counter", "event")), *event_lines(lines)]


def _tests(processors: Sequence[Processor]) -> Iterator[str]:
    def scan(test: str, **fields: object) -> str:
        return _scan(
            [shipped_kernels()[_MIXED]],
            test,
            **{"each": "event", "repeats": _TEST_REPEATS, "follow": 1} | fields,
        )

    yield scan("counters", each="counter")
    yield scan("alone")
    yield scan("busy", sibling="kernel")
    yield scan("paired", sibling="paired")
    yield scan("mirrored", sibling="paired", mirror=1)
    yield scan("ring0-user", ring=0)
    for driver in dict.fromkeys(each.driver for each in processors):
        user, kernel = (_level_bits(processors, driver, level) for level in ("user", "kernel"))
        cpus = ",".join(each.name for each in processors if each.driver == driver)
        for ring in 0, 3:
            yield scan(f"ring{ring}-kernel", cpus=cpus, ring=ring, flip=hex(user ^ kernel))
            yield scan(f"ring{ring}-both", cpus=cpus, ring=ring, flip=hex(kernel & ~user))


def _level_bits(processors: Sequence[Processor], driver: str, level: str) -> int:
    processor = next(each for each in processors if each.driver == driver)
    return generic_events(processor)["cycles"].encode(driver, [level])


def opcode_survey(processors: Sequence[Processor], for_stick: Collection[int] = ()) -> list[str]:
    from pmuvet.kernels.forms import all_forms  # Only this needs iced-x86, which is slow to load.

    lines = [check_line("opcodes", "Each instruction counts once")]
    for is_xop in False, True:
        takers = [each for each in processors if not is_xop or each.facts.has_xop]
        events = event_lines({each.name: list(_opcode_subjects(each, for_stick)) for each in takers})
        forms = [form for form in all_forms() if form.is_xop == is_xop and takers]
        cpus = ",".join(each.name for each in takers) if is_xop else ""
        kinds = ([form for form in forms if may_trap(form.code) == traps] for traps in (False, True))
        parts = [scan for own in kinds for scan in _chunks(own, _FORMS_IN_A_SCAN)]
        for block in _chunks(parts, _SCANS_IN_A_BLOCK):
            lines += [*(_forms_scan(scan, cpus) for scan in block), *events]
    return lines


def _opcode_subjects(processor: Processor, for_stick: Collection[int]) -> Iterator[str]:
    for name in filter(generic_events(processor).__contains__, _OPCODE_EVENTS):
        event = resolve_event(name, processor, ["user"])
        is_judged = name in ("instructions", "branches") or _COUNTS_INSTRUCTIONS.match(event.decoded)
        yield subject(
            event, processor, for_stick, quantity=name if is_judged else None, errata=None, mask=None
        )


def _forms_scan(forms: Sequence["Form"], cpus: str) -> str:
    """The helpers come first, each set alone, and a form says which of them it has."""
    helpers = list(dict.fromkeys([b"", *(form.helpers for form in forms)]))
    described = (
        "|".join(map(str, [form.text, helpers.index(form.helpers), form.branches, *(form.accesses or ())]))
        for form in forms
    )
    codes = (code.hex() or "none" for code in [*helpers, *(form.code for form in forms)])
    fields = {
        "cpus": cpus,
        "snippets": ",".join(codes),
        "ring": 3,
        "turns": _TURNS_WITH_EXITS if may_trap(forms[0].code) else shipped_kernels()["snippet"].turns,
    }
    return plan_line("scan", fields, {"forms": ";".join(described)})


def measurement(
    processors: Sequence[Processor],
    names: Sequence[tuple[str, str]],
    kernels: Mapping[int, Kernel],
    one_run: Mapping[str, int],
    ring: int,
    for_stick: Collection[int] = (),
) -> list[str]:
    """`kernels` each hold so many copies of a snippet, which does `one_run`, as far as that is known.

    `names` has each event as it is to be shown, and as a string to encode.
    """
    lines: dict[str, list[str]] = {each.name: [] for each in processors}
    for order, (name, text) in enumerate(names):
        for processor, event in _resolved(text, processors, "user" if ring else "kernel"):
            lines[processor.name].append(subject(event, processor, for_stick, name=name, order=order))
    fields = {
        "kernels": ",".join(each.name for each in kernels.values()),
        "ring": ring,
        "repeats": _TEST_REPEATS,
    }
    notes = {
        "runs": ",".join(str(copies * kernel.turns) for copies, kernel in kernels.items()),
        "declared": _declaration(one_run),
        "events": events if len(events := ";".join(text for _, text in names)) <= _LONGEST_LIST else None,
        "code": kernels[min(kernels)].source,
        "copies": min(kernels),
        "traps": 1 if any(may_trap(each.blob[each.body : each.close]) for each in kernels.values()) else None,
    }
    return [
        check_line("measure", "Counts for one run of a snippet"),
        plan_line("scan", fields, notes),
        *event_lines(lines),
    ]


def _resolved(name: str, processors: Sequence[Processor], level: str) -> list[tuple[Processor, Event]]:
    found, errors = [], []
    for processor in processors:
        try:
            found.append((processor, resolve_event(name, processor, [level])))
        except EventError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return found


def check_line(name: str, title: str) -> str:
    return plan_line("check", {"id": name}, {"kind": name, "title": title})


def _scan(kernels: Sequence[Kernel], test: str, **fields: object) -> str:
    notes = {"test": test, "declared": ";".join(map(_declared, kernels))}
    return plan_line("scan", {"kernels": ",".join(each.name for each in kernels), "ring": 3} | fields, notes)


def _declared(kernel: Kernel) -> str:
    bands = {name: f"{least:g}..{most:g}" for name, (least, most) in kernel.bands.items()}
    counts = (
        {"turns": kernel.turns}
        | ({"microcoded": 1} if kernel.microcoded else {})
        | kernel.per_turn
        | kernel.further
    )
    return _declaration(counts | bands)


def _declaration(counts: Mapping[str, object]) -> str:
    return ",".join(f"{name}:{count}" for name, count in counts.items())


def _chunks(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    return [items[at : at + size] for at in range(0, len(items), size)]
