"""Turns one `[[trials]]` table and one of its events into the plan's groups for one processor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pmuvet.base.fields import parse_number
from pmuvet.events.model import EventError, UnknownEvent
from pmuvet.kernels.declarations import BANDS, FURTHER_QUANTITIES, MEMORY_QUANTITIES, QUANTITIES, Kernel
from pmuvet.plan.bands import Band
from pmuvet.plan.checks import SHIPPED
from pmuvet.plan.resolve import resolve_event
from pmuvet.plan.scheduler import Scheduler, exists, format_counters
from pmuvet.plan.scripts import ScriptError, UnknownName, compile_condition, compile_script, statements
from pmuvet.plan.trials import MOST_STEPS, WIDE_WINDOWS, Trials
from pmuvet.plan.unsupported import Absent, Unsupported
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import Event, levels_in, with_mode

_REPLAY_TAGGING = {0x3F1, 0x3F2}
"""MSR_PEBS_ENABLE and MSR_PEBS_MATRIX_VERT."""
_DEFAULT_REPEATS = 3
_MOST_SPARE = 4
"""With so few, most processors can share a line of the plan."""


@dataclass
class PlannedGroup:
    trials: Trials
    fields: dict[str, object]
    """For the firmware."""
    notes: dict[str, object]
    """For the judge."""
    needs: list[str]
    points: int
    """In one pass, on a machine that can run them all."""

    @property
    def tries(self) -> int:
        return self.points * self.trials.table.get("repeats", int, _DEFAULT_REPEATS)

    @property
    def passes(self) -> int:
        return int(str(self.fields.get("passes", 1)))


def build_groups(
    trials: Trials, name: str, processor: Processor, check_needs: Sequence[str]
) -> Iterator[PlannedGroup]:
    """One group for each kernel and placement. Raises `Unsupported` if the processor cannot run it."""
    table = trials.table
    if processor.driver != "netburst":
        if set(table.strings("modes")) - {"any"} or table.items("filters"):
            raise table.error("modes", f"only NetBurst has modes and filters, not {processor.name}", Absent)
        if trials.fields.get("pmi") == "sibling":
            raise table.error("pmi", f"only NetBurst can interrupt the sibling, not {processor.name}", Absent)
    event = _resolve(trials, "events", name, processor, trials.measurement.uses_pebs)
    also = [_resolve(trials, "also", extra.event, processor, bool(extra.period)) for extra in trials.also]
    events = [event, *also]
    needs = table.strings("needs") + [need for each in events for need in each.needs]
    needs += ["pebs"] if trials.measurement.uses_pebs or any(extra.period for extra in trials.also) else []
    needs += ["smt"] if any(extra.owner == "sibling" for extra in trials.also) else []
    if {"smt", "no-smt"} <= {*needs, *check_needs}:
        raise table.error("needs", f"on {processor.name}, {name} would need SMT both on and off", Unsupported)
    if {"stick", "linux"} <= {*needs, *check_needs}:
        raise table.error("needs", f"{name} would need both the stick and the Linux runner", Unsupported)
    scripts = _scripts(trials, processor)
    smt = "smt" in (*needs, *check_needs) or trials.uses_sibling

    for swept, others in Scheduler(trials, processor, event, also, smt).place():
        chosen = [counter for counter in (*trials.counters, *others) if counter.isdigit()]
        hidden = any(exists(c, processor) and not exists(c, processor, smt=True) for c in chosen)
        own_needs = list(dict.fromkeys(needs + (["no-smt"] if hidden and not trials.forced else [])))
        companions = [
            ":".join(
                map(
                    str,
                    filter(
                        None, [extra.owner, counter, hex(with_mode(other.code, extra.mode)), extra.period]
                    ),
                )
            )
            for extra, counter, other in zip(trials.also, others, also, strict=True)
        ]
        for kernel in trials.kernels:
            expect = _expectation(trials, event, kernel, processor)
            # Linux's interrupts stall the kernel, so records of an event that follows time bunch up.
            follows_time = trials.measurement.uses_pebs and expect not in QUANTITIES and not trials.forced
            group_needs = list(dict.fromkeys(own_needs + (["stick"] if follows_time else [])))
            fields = {
                "needs": ",".join(group_needs),
                "kernel": kernel.name,
                "event": hex(event.code),
                "counts": expect if expect in (*QUANTITIES, "zero") else "unknown",
                "counter": format_counters(swept),
                "spare": format_counters(_spare(trials, processor, events, swept, others)),
                **processor.workarounds,
                **event.workarounds,
                **({"witness": 0} if any(each.alone for each in events) else {}),
                **trials.fields,
                "steps": _steps(trials, events),
                "also": ",".join(companions),
                **scripts,
            }
            judged = table.strings("judge") + (["nonzero"] if expect == "nonzero" else [])
            judged += ["guess"] if trials.expect in BANDS else []
            judged += ["nothing"] if expect == "unknown" and trials.measurement.counts_events else []
            notes: dict[str, object] = {
                "role": None if trials.role == "rule" else trials.role,
                "label": table.get("name", str, ""),
                "what": event.name,
                "decoded": event.decoded,
                "also_decoded": ";".join(other.decoded for other in also),
                "judge": ",".join(judged),
                "says": ";".join(statements(table.get("script", str, ""))),
                "declared": ",".join(kernel.declared),
                "code": kernel.source,
                "per_turn": expect if isinstance(expect, int) else None,
                "band": expect if isinstance(expect, Band) else None,
                "per": expect.per if isinstance(expect, Band) else None,
            }
            counters = max(sum(exists(counter, processor) for counter in swept), 1)
            yield PlannedGroup(trials, fields, notes, group_needs, counters * trials.points)


def _spare(
    trials: Trials, processor: Processor, events: Sequence[Event], swept: Sequence[str], also: Sequence[str]
) -> list[str]:
    """General counters among which the runner may move events, where the file leaves the choice to pmuvet."""
    if also and processor.driver == "netburst":
        return []  # A move could make two events share an ESCR.
    is_open = "first" in trials.counters and set(trials.counters) <= {"first", "fixed"}
    chosen = [(events[0], counter, trials.measurement.uses_pebs) for counter in swept if is_open]
    named = set() if is_open else set(swept)
    for event, counter, extra in zip(events[1:], also, trials.also, strict=True):
        if extra.counter is None:
            chosen.append((event, counter, bool(extra.period)))
        else:
            named.add(extra.counter)
    if not any(counter.isdigit() for _, counter, _ in chosen) or "same" in named:
        return []
    able = [
        str(n)
        for n in range(max(processor.general, _MOST_SPARE))
        if n >= processor.general
        or all(
            n in event.general and (not pebs or processor.can_do_pebs(event, n))
            for event, counter, pebs in chosen
            if counter.isdigit()
        )
    ]
    spare = [counter for counter in able[:_MOST_SPARE] if counter not in named]
    return spare if len(spare) > 1 else []


def _scripts(trials: Trials, processor: Processor) -> dict[str, object]:
    table = trials.table
    fields: dict[str, object] = {"measure": trials.measure} if "script" in table else {}
    for key, compiled in ("script", compile_script), ("when", compile_condition):
        try:
            fields |= {key: compiled(table.get(key, str), processor.driver)} if key in table else {}
        except ScriptError as error:
            raise table.error(
                key, str(error), Absent if isinstance(error, UnknownName) else Unsupported
            ) from error
    return fields


def _resolve(trials: Trials, key: str, name: str, processor: Processor, pebs: bool) -> Event:
    try:
        # The standard plan must be the same on a host without libpfm4.
        return resolve_event(name, processor, trials.levels, pebs, trials.table.path.parent != SHIPPED)
    except EventError as error:
        raise trials.table.error(
            key, error, Absent if isinstance(error, UnknownEvent) else Unsupported
        ) from error


def _steps(trials: Trials, events: Sequence[Event]) -> str:
    writes = list(dict.fromkeys(step for event in events for step in event.steps))
    if len({step.split(":")[1] for step in writes}) < len(writes):
        raise trials.table.error("also", "two of the events need different values in one MSR", Unsupported)
    steps = writes + trials.table.strings("steps")
    _require_tagging(trials, events, steps)
    if len(steps) > MOST_STEPS:
        raise trials.table.error(
            "steps", f"with the events' own MSRs there are more than {MOST_STEPS}", Unsupported
        )
    return ",".join(steps)


def _require_tagging(trials: Trials, events: Sequence[Event], steps: Sequence[str]) -> None:
    """NetBurst's replay_event reads 0 unless two more MSRs tag uops, and that 0 would pass for a fault."""
    if trials.measurement.takes_script or not any(each.decoded.startswith("replay_event") for each in events):
        return
    if not {parse_number(step.split(":")[1]) for step in steps} >= _REPLAY_TAGGING:
        cause = "replay_event counts only what MSRs 0x3f1 and 0x3f2 tag; set both in `steps`"
        raise trials.table.error("events", cause, Unsupported)


def _expectation(trials: Trials, event: Event, kernel: Kernel, processor: Processor) -> str | int | Band:
    """Refuses what could be measured but not judged."""
    table = trials.table
    if trials.measurement.takes_script:
        return "unknown"
    expect = event.counts if trials.expect is None else trials.expect
    if isinstance(expect, str) and expect in BANDS:
        if expect not in kernel.bands:
            raise table.error("expect", f"the kernel {kernel.name} declares no band of {expect}", Unsupported)
        expect = Band(*kernel.bands[expect])
    elif isinstance(expect, str) and expect in FURTHER_QUANTITIES:
        is_open = kernel.microcoded and expect in MEMORY_QUANTITIES
        if kernel.declared and expect not in kernel.further:
            raise table.error(
                "expect", f"give a number: the kernel {kernel.name} declares no {expect}", Unsupported
            )
        expect = "unknown" if is_open else kernel.further.get(expect, 0)
    kernels = filter(None, [kernel, trials.sibling_kernel])
    if expect in ("loads", "stores") and any(each.microcoded for each in kernels):
        expect = "unknown"
    what = trials.measurement.needs_quantity(trials.role)
    promised = trials.measurement.uses_pebs or processor.counts_without_pebs(event)
    if trials.expect is None and not promised and not what:
        expect = "unknown"
    if expect == "unknown" and what:
        cause = f"to judge {what}, say what {event.name} counts in the kernel {kernel.name}"
        raise table.error("expect", cause, Unsupported)
    exact = expect not in ("not_taken", "zero", "nonzero", "unknown")
    in_ring_0 = "kernel" in levels_in(event.code, processor.driver)
    if exact and in_ring_0 and trials.siblings & WIDE_WINDOWS and not trials.forced:
        cause = "with paired or part, ring 0 also counts a handshake of varying length"
        raise table.error(
            "siblings", f'{cause}; use ring = 3, or expect "not_taken" or "unknown"', Unsupported
        )
    return expect
