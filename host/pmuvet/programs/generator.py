"""Draws programs. Each uses only some features, so that a fault in one does not hide those in others."""

import random
from collections.abc import Callable, Sequence
from itertools import count

from pmuvet.programs import actions as a
from pmuvet.programs.actions import Action, Program, Read, Register, RunLoop, Write
from pmuvet.programs.model import Statement, Unsound, expectations
from pmuvet.programs.pmu import PmuLayout

_FEATURES = {
    "interrupts": 0.5,
    "edges": 0.6,
    "aliases": 0.3,
    "gates": 0.3,
    "status": 0.3,
    "masks": 0.2,
    "reserved": 0.15,
    "select bits": 0.15,
    "readback": 0.4,
    "running write": 0.2,
    "freeze": 0.1,
    "lvt": 0.05,
    "masked lvt": 0.05,
}
"""How often a program may use each."""
_KERNELS = (("loop", 300), ("loop", 2000), ("cpuid", 40))
_OVERFLOWING = ("counting", "overflowing")
_AIMS: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    **dict.fromkeys(("high-event-bits", "host-guest-bits"), (("select bits",), ("select",))),
    **dict.fromkeys(("rdpmc-index", "reserved-bits"), (("reserved",), ())),
    "control-readback": (("second control",), ("control",)),
    "status-set": (("status",), (a.STATUS,)),
    "status-reset": ((*_OVERFLOWING, "status"), (a.STATUS,)),
    "ignored-bits": (("reserved",), ("select",)),
    "counts": (("counting",), ("count",)),
    "counter-mask": (("counting", "masks"), ("count",)),
    "wrap": (_OVERFLOWING, ("count",)),
    "overflow-status": (_OVERFLOWING, (a.STATUS,)),
    "interrupt": ((*_OVERFLOWING, "interrupts"), (a.INTERRUPTS,)),
    "no-interrupt": ((*_OVERFLOWING, "interrupts"), (a.INTERRUPTS, a.INTERRUPTS)),
    "lvt-mask": ((*_OVERFLOWING, "interrupts", "lvt"), (a.INTERRUPTS, a.LVT)),
    "freeze": ((*_OVERFLOWING, "interrupts", "freeze"), (a.INTERRUPTS, "frozen")),
}
"""For a promise that chance would seldom reach: the features that it takes, and the reads that end it."""
_MOST_LINES, _MOST_AIMED = 10, 10


def draw(pmu: PmuLayout, seed: int, number: int) -> tuple[Program, list[Statement]]:
    """The same seed and number give the same program on the same kind of core.

    The programs take turns to aim at each promise, since chance alone would seldom reach some.
    """
    chance = random.Random(f"{seed}/{number}")
    goals = sorted(pmu.promises)
    goal = goals[number % len(goals)]
    features, reads = _AIMS.get(goal, ((), ()))
    for attempt in count():
        program = _Drawing(pmu, chance, features).program(reads)
        try:
            lines = expectations(program, pmu)
        except Unsound:
            continue
        # What follows the last line that can fail tells nothing.
        while lines and not lines[-1].can_fail:
            lines.pop()
        is_reached = attempt >= _MOST_AIMED or any(line.can_fail and line.promise == goal for line in lines)
        if 0 < len(lines) <= _MOST_LINES and is_reached:
            break
    # Without the reads that promised nothing, the rest can be held to more.
    program = program._replace(actions=tuple(line.action for line in lines))
    return program, expectations(program, pmu)


def shares(number: int, kinds: int) -> list[range]:
    """The numbers of the programs that each kind of core gets."""
    return [range(number * index // kinds, number * (index + 1) // kinds) for index in range(kinds)]


class _Drawing:
    def __init__(self, pmu: PmuLayout, chance: random.Random, needed: Sequence[str]) -> None:
        self._pmu, self._chance = pmu, chance
        self._uses = {name for name, share in _FEATURES.items() if chance.random() < share} | set(needed)
        self._counters = chance.sample(pmu.counters, min(chance.choice((1, 1, 2, 2, 3)), len(pmu.counters)))
        # A counter that runs in ring 0 would overflow in the runner's own code, at no certain moment.
        self._ring = 3 if "running write" in self._uses else chance.choice((0, 3))

    def program(self, last_reads: Sequence[str]) -> Program:
        pmu, chance = self._pmu, self._chance
        counts = [self._write_count(each) for each in self._counters]
        actions = [*self._opening(), *counts]
        rest: list[Action] = [self._write_control(each) for each in self._counters]
        if pmu.has_global_control:
            rest.append(self._write_global())
        chance.shuffle(rest)
        if "running write" in self._uses:
            actions[-1] = counts[-1]._replace(value=0)
            rest.append(counts[-1])
            self._uses.discard("gates")
        last = rest[-1]
        rest[-1:] = (
            [RunLoop(last)] if "gates" in self._uses and isinstance(last, Write) else [last, RunLoop()]
        )
        for _ in range(chance.choice((0, 0, 1, 1, 2, 3))):
            rest.insert(chance.randrange(len(rest) + 1), self._any_action())
        if chance.random() < 0.3:
            rest += [self._read(), self._any_action(), RunLoop()]
        if "second control" in self._uses:
            rest.append(self._write_control(chance.choice(self._counters)))
        if "select bits" in self._uses or "reserved" in self._uses or "status" in self._uses:
            rest.append(self._any_action())
        reads = [*map(self._aimed_read, last_reads), *(self._read() for _ in range(chance.choice((1, 1, 2))))]
        kernel, turns = chance.choice(_KERNELS)
        return Program((*actions, *rest, *reads), kernel, self._ring, turns)

    def _opening(self) -> list[Action]:
        if "freeze" in self._uses and "freeze" in self._pmu.features:
            self._uses.discard("gates")
            return [Write(Register(a.DEBUG_CONTROL), a.FREEZE_ON_PMI)]
        # The runner tells an overflow's NMI by the mask that it sets, unless the script touches LVTPC.
        if "lvt" in self._uses:
            return [Write(Register(a.LVT), a.LVT_NMI)]
        return [Write(Register(a.LVT), a.LVT_NMI | a.LVT_MASKED)] if "masked lvt" in self._uses else []

    def _any_action(self) -> Action:
        counter = self._chance.choice(self._counters)
        options: list[Callable[[], Action]] = [
            lambda: self._write_count(counter),
            lambda: self._write_control(counter),
            self._read,
            RunLoop,
        ]
        if self._pmu.has_global_control:
            options.append(self._write_global)
            options += [self._write_status] * 4 if "status" in self._uses else []
        options += [lambda: self._reserved(counter)] * 6 if "reserved" in self._uses else []
        options += [lambda: self._odd_select(counter)] * 6 if "select bits" in self._uses else []
        return self._chance.choice(options)()

    def _one_of(self, registers: list[Register]) -> Register:
        return self._chance.choice(registers) if "aliases" in self._uses else registers[0]

    def _write_count(self, counter: int) -> Write:
        chance, width = self._chance, self._pmu.width_of(counter)
        register, top = self._one_of(self._pmu.counts(counter)), 1 << width
        values = [0, 0, chance.randrange(1000), chance.getrandbits(width - 1)]
        if "edges" in self._uses:
            near = (1, 2, 3, 20, 100, chance.randrange(1, 150))
            values = [
                *(top - each for each in near),
                top - 100_000,
                (1 << chance.choice((31, 32, width - 1))) - 9,
            ]
        if "overflowing" in self._uses:
            values = [top - chance.choice((1, 2, 3, 20, chance.randrange(1, 150)))]
        value = chance.choice(values)
        # Linux writes a negative number whole where the bits above the counter are dropped.
        if (
            value >= top // 2
            and (register.name == "PMC" or self._pmu.driver == "amd")
            and chance.random() < 0.3
        ):
            value += (1 << 64) - top
        return Write(register, value)

    def _rings(self) -> int:
        own = a.USR if self._ring else a.OS
        if "counting" in self._uses:
            return self._chance.choice((own, own, own, a.USR | a.OS))
        return self._chance.choice((own, own, own, own, a.USR | a.OS, own ^ (a.USR | a.OS), 0))

    def _wants_interrupt(self) -> bool:
        return "interrupts" in self._uses and self._chance.random() < 0.75

    def _write_control(self, counter: int) -> Write:
        if counter >= a.FIRST_FIXED:
            value = 0
            for each in (each for each in self._counters if each >= a.FIRST_FIXED):
                rings = self._rings()
                control = (a.FIXED_OS if rings & a.OS else 0) | (a.FIXED_USR if rings & a.USR else 0)
                value |= (control | (a.FIXED_INT if self._wants_interrupt() else 0)) << 4 * (
                    each - a.FIRST_FIXED
                )
            return Write(Register(a.FIXED_CONTROL), value)
        chance = self._chance
        events = [code for code, name in self._pmu.events for _ in range(1 if name == "cycles" else 4)]
        value = chance.choice(events) | self._rings()
        value |= (a.EN if "counting" in self._uses or chance.random() < 0.85 else 0) | (
            a.INT if self._wants_interrupt() else 0
        )
        if "masks" in self._uses and "counter-mask" in self._pmu.promises:
            never, once = 15 << a.CMASK_SHIFT, 1 << a.CMASK_SHIFT
            value |= chance.choice((never, never, never, never | a.INV, once, once | a.EDGE, a.INV))
        return Write(self._one_of(self._pmu.selects(counter)), value)

    def _some_bits(self) -> int:
        return sum(1 << each for each in self._counters if self._chance.random() < 0.7)

    def _write_global(self) -> Write:
        own, every = sum(1 << each for each in self._counters), self._pmu.all_bits
        values = own, own, own, every, self._some_bits(), every & ~self._some_bits()
        return Write(
            Register(a.GLOBAL_CONTROL),
            self._chance.choice(values[:4] if "counting" in self._uses else values),
        )

    def _write_status(self) -> Write:
        can_set = "status-set" in self._pmu.features
        name = a.STATUS_SET if can_set and self._chance.random() < 0.5 else a.STATUS_RESET
        return Write(Register(name), self._some_bits())

    def _reserved(self, counter: int) -> Action:
        pmu, chance = self._pmu, self._chance
        is_general = counter < a.FIRST_FIXED
        indices = (1 << 30 | counter, 1 << 31 | counter) if pmu.driver == "amd" else (64, 1 << 30 | 31)
        options: list[Action] = [Read(Register(a.BAD_RDPMC, chance.choice(indices)))]
        if is_general:
            bit = chance.choice((21, 36, 39, 42, 63)) if pmu.driver == "amd" else chance.randrange(48, 64)
            options.append(Write(self._one_of(pmu.selects(counter)), pmu.events[0][0] | 1 << bit))
        if pmu.has_global_control:
            bit = chance.choice((16, 31, 49, 63))
            options.append(Write(Register(a.GLOBAL_CONTROL), self._some_bits() | 1 << bit))
        if pmu.driver == "intel":
            options.append(Write(pmu.counts(counter)[0], 1 << chance.choice((pmu.width_of(counter), 63))))
        if pmu.driver == "intel" and pmu.has_global_control:
            options.append(Write(Register(a.STATUS), self._some_bits()))
            options.append(Write(Register(a.STATUS_RESET), 1 << chance.choice((16, 31))))
            options.append(Write(Register(a.FIXED_CONTROL), 1 << chance.randrange(60, 64)))
        return chance.choice(options)

    def _odd_select(self, counter: int) -> Write:
        """Bits whose effect on counting is not modelled, in a select that is off."""
        if counter >= a.FIRST_FIXED:
            return Write(Register(a.FIXED_CONTROL), 0)
        bits = [a.EDGE, a.INV, self._chance.randrange(4) << a.CMASK_SHIFT, self._chance.randrange(1 << 16)]
        if self._pmu.driver == "amd":
            bits += [self._chance.randrange(1, 16) << 32] * 2
            bits += [a.GUEST_ONLY, a.HOST_ONLY] if "svm" in self._pmu.features else []
        self._uses.add("readback")
        return Write(self._one_of(self._pmu.selects(counter)), self._chance.choice(bits))

    def _aimed_read(self, what: str) -> Read:
        pmu, counter = self._pmu, self._chance.choice(self._counters)
        if what == "frozen":
            return Read(Register(a.STATUS if pmu.version >= 4 else a.GLOBAL_CONTROL))
        if what == "control":
            return Read(Register(a.FIXED_CONTROL if counter >= a.FIRST_FIXED else a.GLOBAL_CONTROL))
        if what == "select" and counter < a.FIRST_FIXED:
            return Read(self._one_of(pmu.selects(counter)))
        return Read(self._one_of(pmu.counts(counter)) if what in ("select", "count") else Register(what))

    def _read(self) -> Read:
        pmu, counter = self._pmu, self._chance.choice(self._counters)
        registers = [self._one_of(pmu.counts(counter))] * 3 + [Register(a.RDPMC, counter)]
        if pmu.has_global_control:
            registers += [Register(a.STATUS)] * (4 if "status" in self._uses else 1)
        if "interrupts" in self._uses:
            registers += [Register(a.INTERRUPTS), Register(a.LVT)]
        if "readback" in self._uses or "freeze" in self._uses:
            control = (
                Register(a.FIXED_CONTROL) if counter >= a.FIRST_FIXED else self._one_of(pmu.selects(counter))
            )
            registers += [control] * 3 + ([Register(a.GLOBAL_CONTROL)] * 2 if pmu.has_global_control else [])
        return Read(self._chance.choice(registers))
