"""Proposes smaller programs that may fail as one did, and tells which failures have one cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pmuvet.programs import actions as a
from pmuvet.programs.actions import Action, Program, Read, Register, RunLoop, Write
from pmuvet.programs.model import Statement, Unsound, expectations
from pmuvet.programs.pmu import PmuLayout

_OPTIONAL_BITS = (a.INT, a.CMASK | a.INV | a.EDGE, a.EDGE, a.INV, a.USR, a.OS, a.EN)
_PLAIN_PERIOD = 40
_BASICS = ("counter-readback", "rdpmc", "counts", "counter-mask")
"""A counter that breaks one of these promises breaks later ones too."""


class Failure(NamedTuple):
    """A program, up to the line that failed."""

    program: Program
    lines: list[Statement]
    raised: bool
    """The line raised #GP, which it should not."""
    is_intermittent: bool = False

    @property
    def promise(self) -> str:
        return self.lines[-1].promise

    @property
    def size(self) -> tuple[int, ...]:
        return _size(self.program, self.promise)

    @property
    def traits(self) -> frozenset[str]:
        """What it does beyond counting a plain loop. Once it is shrunk, it needs all of these to fail."""
        runs = any(isinstance(action, RunLoop) for action in self.program.actions)
        traits = {trait for action in self.program.actions for trait in _traits(action)}
        traits |= {"#GP"} if self.raised else set()
        traits |= {"several counters"} if len(_counters(self.program)) > 1 else set()
        traits |= {"only some tries"} if self.is_intermittent else set()
        traits |= {trait for line in self.lines for trait in line.traits}
        return frozenset(traits | {"CPUID"} if runs and self.program.kernel == "cpuid" else traits)

    @property
    def needs(self) -> frozenset[str]:
        """Its traits but for the event, since a register's fault shows with any event that can show it."""
        return self.traits - {"branches"}


def cut(program: Program, lines: list[Statement], failed: int) -> Failure:
    """`failed` is the number of the line, negative if it raised an exception."""
    kept = lines[: abs(failed)]
    return Failure(program._replace(actions=tuple(line.action for line in kept)), kept, failed < 0)


def is_same_kind(failure: Failure, smaller: Failure) -> bool:
    is_its_cause = _rank(smaller.promise) < _rank(failure.promise)
    return failure.raised == smaller.raised and (failure.promise == smaller.promise or is_its_cause)


def candidates(failure: Failure, pmu: PmuLayout, wanted: int) -> list[tuple[Program, list[Statement]]]:
    """Every program that is one step smaller, and then those of further steps, until there are so many.

    A boot costs as much as hundreds of programs, so looking ahead saves time.
    """
    found = {each.program: each for each in _smaller(failure, pmu)}
    waiting = sorted(found.values(), key=lambda each: each.size)
    for each in waiting:
        if len(found) >= wanted:
            break
        new = {other.program: other for other in _smaller(each, pmu) if other.program not in found}
        found |= new
        waiting += new.values()
    return [(each.program, each.lines) for each in found.values()]


def _smaller(failure: Failure, pmu: PmuLayout) -> Iterator[Failure]:
    """Each is sound, and ends in a line that can fail as this one did."""
    for program in dict.fromkeys(_variations(failure, pmu)):
        try:
            smaller = Failure(program, expectations(program, pmu), failure.raised)
        except Unsound:
            continue
        is_whole = 0 < len(smaller.lines) == len(program.actions)
        if is_whole and smaller.size < failure.size and is_same_kind(failure, smaller):
            yield smaller


def one_for_each_cause(failures: list[Failure]) -> list[Failure]:
    kept: list[Failure] = []
    for failure in sorted(failures, key=lambda each: (_rank(each.promise), len(each.needs), each.size)):
        if not any(_accounts_for(each, failure) for each in kept):
            kept.append(failure)
    return kept


def _accounts_for(simpler: Failure, failure: Failure) -> bool:
    """The failure needs all that the simpler one does, and breaks its promise or one that rests on that."""
    if not simpler.needs <= failure.needs:
        return False
    on_same_counter = _counters(simpler.program) <= _counters(failure.program)
    is_basic = simpler.promise in _BASICS and (on_same_counter or bool(simpler.needs))
    is_its_status = simpler.promise == "overflow-status" and failure.promise.startswith("status-")
    return simpler.promise == failure.promise or is_basic or (is_its_status and bool(simpler.needs))


def _counters(program: Program) -> set[int]:
    return {counter for counter in map(_counter_of, program.actions) if counter is not None}


def _variations(failure: Failure, pmu: PmuLayout) -> Iterator[Program]:
    program = failure.program
    *body, last = program.actions

    def with_body(actions: Sequence[Action], end: Action = last) -> Program:
        return program._replace(actions=(*actions, end))

    writes = [each for each in body if not isinstance(each, Read)]
    for counter in _counters(program):
        own = [each for each in writes if _counter_of(each) in (counter, None)]
        yield with_body(own)
        moved = (_on_first_counter(each, counter, pmu) for each in program.actions)
        yield program._replace(actions=tuple(filter(None, moved)))
        if _counter_of(last) is None:
            zeroed = list(map(_from_zero, own))
            yield with_body(zeroed, Read(pmu.counts(counter)[0]))
    yield with_body(writes)
    for start in range(len(body)):
        yield with_body(body[:start])
        yield with_body(body[start + 1 :])
        yield with_body([body[start]])
        for length in 1, 2:
            yield with_body([*body[:start], *body[start + length :]])
    yield program._replace(kernel="loop", turns=Program._field_defaults["turns"])
    for index, action in enumerate(program.actions):
        for simpler in _simpler(action, pmu):
            yield program._replace(actions=(*program.actions[:index], simpler, *program.actions[index + 1 :]))


def _on_first_counter(action: Action, counter: int, pmu: PmuLayout) -> Action | None:
    """Moves one counter's action to the script's own counter, which needs no write to the global control."""
    if isinstance(action, RunLoop):
        gate = _on_first_counter(action.gate, counter, pmu) if action.gate else None
        return RunLoop(gate if isinstance(gate, Write) else None)
    name, first = action.register.name, pmu.counters[0]
    if _counter_of(action) not in (counter, None) or (isinstance(action, Write) and name == a.GLOBAL_CONTROL):
        return None
    if _counter_of(action) == counter:
        register = (pmu.selects if name in a.SELECTS else pmu.counts)(first)[0]
        return action._replace(register=Register(name, first) if name == a.RDPMC else register)
    if isinstance(action, Write) and name == a.FIXED_CONTROL:
        if counter < a.FIRST_FIXED:
            return None
        flags = a.as_select(action.value >> 4 * (counter - a.FIRST_FIXED))
        return Write(pmu.selects(first)[0], pmu.events[0][0] | flags)
    if isinstance(action, Write) and name in (a.STATUS_SET, a.STATUS_RESET):
        return action._replace(value=(action.value >> counter & 1) << first)
    return action


def _simpler(action: Action, pmu: PmuLayout) -> Iterator[Action]:
    if isinstance(action, RunLoop):
        gates = _simpler(action.gate, pmu) if action.gate else ()
        yield from (RunLoop(gate) for gate in gates if isinstance(gate, Write))
        return
    name, counter = action.register
    if counter is not None and name != a.BAD_RDPMC:
        plain = (pmu.selects if name in a.SELECTS else pmu.counts)(counter)[0]
        yield action._replace(register=plain)
    if isinstance(action, Write) and name not in (a.DEBUG_CONTROL, a.LVT):
        value = action.value
        if name in a.SELECTS:
            values = [*(value & ~bits for bits in _OPTIONAL_BITS), value & ~a.EVENT | pmu.events[0][0]]
        elif counter is not None:
            top = 1 << pmu.width_of(counter)
            values = [0, value % top, top - _PLAIN_PERIOD]
        else:
            bits = [1 << bit for bit in range(64) if value >> bit & 1]
            values = [*bits, *(value & ~bit for bit in bits)] if len(bits) > 1 else [0]
        yield from (action._replace(value=each) for each in values)


def _rank(promise: str) -> int:
    return (*_BASICS, promise).index(promise)


def _from_zero(action: Action) -> Action:
    is_count = isinstance(action, Write) and action.register.name in a.COUNTS
    return Write(action.register, 0) if is_count and isinstance(action, Write) else action


def _access(action: Action) -> Write | Read | None:
    return action.gate if isinstance(action, RunLoop) else action


def _counter_of(action: Action) -> int | None:
    register = access.register if (access := _access(action)) else Register("")
    return None if register.name == a.BAD_RDPMC else register.counter


def _traits(action: Action) -> Iterator[str]:
    if not (access := _access(action)):
        return
    name = access.register.name
    if name.startswith(("V6_", "LEGACY_")) or name in (a.RDPMC, a.FIXED_CONTROL, a.DEBUG_CONTROL, a.LVT):
        yield name
    if isinstance(access, Write) and name in (a.STATUS_SET, a.STATUS_RESET):
        yield name
    if isinstance(access, Write) and name == a.FIXED_CONTROL and access.value & a.FIXED_INT * 0x111:
        yield "INT"
    if isinstance(access, Write) and name in a.SELECTS:
        flags = {"INT": a.INT, "CMASK": a.CMASK, "INV": a.INV, "EDGE": a.EDGE}
        yield from (word for word, bits in flags.items() if access.value & bits)


def _size(program: Program, promise: str) -> tuple[int, ...]:
    accesses = list(filter(None, map(_access, program.actions)))
    traits = sum(len(list(_traits(each))) for each in accesses)
    bits = sum(each.value.bit_count() for each in accesses if isinstance(each, Write))
    is_special, counters = program.kernel != "loop", sum(_counters(program))
    return _rank(promise), len(program.actions), is_special, traits, program.turns, counters, bits
