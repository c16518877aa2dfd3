"""What the manuals let a program see. It shares nothing with the simulator.

A counter's value is an interval, and an overflow or an interrupt is certain, possible or impossible. So where
a manual leaves something open, such as what the script's own instructions add, every answer is allowed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pmuvet.kernels.declarations import shipped_kernels, special_kernels
from pmuvet.programs import actions as a
from pmuvet.programs.actions import Action, Program, Read, RunLoop, Write
from pmuvet.programs.pmu import PmuLayout

UNBOUNDED = 1 << 34
"""More than any event reaches while a program runs."""
_STATEMENT = 500_000
"""The most events in ring 0 that the runner takes over one line of a script."""
_EDGES = 16
"""By so much a count may be short, for how its enabling and disabling count themselves."""
_WINDOW, _HANDLER = 100, 5000
"""The most that the way into a loop and out of it adds, with a guest's exits; and that an interrupt adds."""
_MARGIN = 100
"""An overflow so many events before the end of a loop has surely been noticed by then."""
_UNREACHED = 15
"""No core retires so many branches in a cycle, nor so many instructions around CPUID."""
_UPPER_BITS = {
    "ignored-bits": a.AMD_IGNORED,
    "host-guest-bits": a.GUEST_ONLY | a.HOST_ONLY,
    "high-event-bits": a.HIGH_EVENT_BITS,
}
"""What each of these promises is about in a select's upper half. A fault in another bit leaves it kept."""


class Unsound(Exception):
    """The program relies on something that it has not set, or that nothing promises."""


class Statement(NamedTuple):
    """An action, and the promise that is broken if it fails."""

    action: Action
    promise: str
    least: int | None = None
    most: int | None = None
    mask: int | None = None
    """A read gives from `least` to `most`, in these bits."""
    is_refused: bool = False
    traits: frozenset[str] = frozenset()
    """What is special about it, beyond what its text shows."""

    @property
    def can_fail(self) -> bool:
        """Otherwise than by an exception that nothing asked for."""
        return isinstance(self.action, Read) or self.is_refused


@dataclass
class _Counter:
    least: int | None = None
    """None until it is written."""
    most: int = 0
    """It is past the counter's highest value while it may or may not have wrapped."""
    select: int | None = None
    """For a fixed counter, its control in a select's bits."""
    promise: str = "counter-readback"
    """The one that most recently decided its value."""


def expectations(program: Program, pmu: PmuLayout) -> list[Statement]:
    """A line for each action, but for the reads of which nothing is promised. Raises Unsound."""
    model = _Model(program, pmu)
    lines = [line for action in program.actions if (line := model.step(action))]
    if not pmu.promises.issuperset(line.promise for line in lines):
        raise Unsound
    return lines


class _Model:
    def __init__(self, program: Program, pmu: PmuLayout) -> None:
        """A script starts with its own counter at 0, off, and enabled globally (docs/scripts.md)."""
        self._program, self._pmu = program, pmu
        self._counters = {counter: _Counter() for counter in pmu.counters}
        self._counters[pmu.counters[0]] = _Counter(least=0, select=0)
        self._global = 1 << pmu.counters[0] if pmu.has_global_control else -1
        self._fixed: int | None = None
        self._fixed_bits = self._surely_set = self._maybe_set = 0
        self._status_change = "overflow-status", 0
        """The promise by which the status last changed, and the bits that this is about."""
        self._most_interrupts = 0
        self._interrupt_is_due = self._interrupt_has_come = False
        self._is_masked = self._freezes = self._may_be_frozen = self._is_frozen = False

    def step(self, action: Action) -> Statement | None:
        if isinstance(action, Read):
            self._between_lines()
            return self._read(action)
        # A hypervisor may drop an interrupt that is still on its way when the guest changes something.
        self._interrupt_is_due = False
        self._between_lines()
        if isinstance(action, RunLoop):
            return self._run(action)
        return (
            Statement(action, "reserved-bits", is_refused=True)
            if self._refuses(action)
            else self._write(action)
        )

    def _refuses(self, write: Write) -> bool:
        """Only bits that every version reserves are held to raise #GP."""
        (name, counter), value = write
        if self._pmu.driver != "intel":
            return False
        if name in a.COUNTS and name != "PMC" and counter is not None:
            return bool(value >> self._pmu.width_of(counter))
        reserved = {
            a.FIXED_CONTROL: 0xF << 60,
            a.GLOBAL_CONTROL: 0xFFFE_0000_FFFF_0000,
            a.STATUS_RESET: 0xFFFF_0000,
        }
        return name == a.STATUS or bool(
            value & (0xFFFF << 48 if name in a.SELECTS else reserved.get(name, 0))
        )

    def _write(self, write: Write) -> Statement:
        (name, counter), value = write
        pmu, promise = self._pmu, "control-readback"
        if name in a.SELECTS and counter is not None:
            self._set_select(counter, value)
            promise = self._promise_of_select(value)
        elif name in a.COUNTS and counter is not None:
            if name == "PMC":  # It takes 32 bits, and extends their sign.
                value = (value & 0x7FFF_FFFF) - (value & 0x8000_0000)
            state, promise = self._counters[counter], "counter-readback"
            state.least = state.most = value % (1 << pmu.width_of(counter))
            state.promise = promise
        elif name == a.FIXED_CONTROL:
            self._fixed = value
            self._fixed_bits |= value
            for each in (each for each in pmu.counters if each >= a.FIRST_FIXED):
                self._set_select(each, a.as_select(value >> 4 * (each - a.FIRST_FIXED)))
        elif name == a.GLOBAL_CONTROL:
            self._global = value & pmu.all_bits
            self._is_frozen &= pmu.version >= 4
            promise = promise if value == self._global else "ignored-bits"
        elif name == a.STATUS_RESET:
            promise, cleared = "status-reset", value & self._surely_set
            self._surely_set &= ~value
            self._maybe_set &= ~value
            self._status_change = (promise, cleared) if cleared else self._status_change
        elif name == a.STATUS_SET:
            self._surely_set |= value
            self._maybe_set |= value
            self._most_interrupts += any(self._interrupts(each) for each in pmu.counters if value >> each & 1)
            promise = "status-set"
            self._status_change = (promise, value) if value else self._status_change
        elif self._most_interrupts:  # What these two do to an interrupt that may have come is not modelled.
            raise Unsound
        elif name == a.DEBUG_CONTROL:
            self._freezes, promise = True, "freeze"
        else:
            self._is_masked, promise = bool(value & a.LVT_MASKED), "no-interrupt"
        self._may_be_frozen |= self._freezes and self._most_interrupts > 0
        return Statement(write, promise, traits=frozenset(self._traits(write)))

    def _traits(self, write: Write) -> Iterator[str]:
        (name, counter), value = write
        if counter is None:
            return
        if name in a.SELECTS:
            if self._pmu.counted_by(counter, value & a.EVENT) == "branches":
                yield "branches"
            return
        if self._is_on(counter):
            yield "running write"
        if self._counters[counter].least == (1 << self._pmu.width_of(counter)) - 1:
            yield "period 1"

    def _set_select(self, counter: int, value: int) -> None:
        was_interrupting = self._interrupts(counter)
        self._counters[counter].select = value
        # No manual says whether an overflow that is already flagged interrupts once it may.
        if self._maybe_set >> counter & 1 and value & a.INT and not was_interrupting:
            self._most_interrupts += 1

    def _promise_of_select(self, value: int) -> str:
        if self._pmu.driver == "amd" and value & a.AMD_IGNORED:
            return "ignored-bits"
        if value & (a.GUEST_ONLY | a.HOST_ONLY):
            return "host-guest-bits"
        return "high-event-bits" if value & a.HIGH_EVENT_BITS else "select-readback"

    def _interrupts(self, counter: int) -> bool:
        return bool((self._counters[counter].select or 0) & a.INT)

    def _is_on(self, counter: int) -> bool:
        is_enabled = (self._counters[counter].select or 0) & a.EN and self._global >> counter & 1
        return bool(is_enabled) and not self._is_frozen

    def _between_lines(self, most: int = _STATEMENT) -> None:
        """The runner's own code runs in ring 0."""
        for counter, state in self._counters.items():
            select = state.select or 0
            if not self._is_on(counter):
                continue
            if state.promise in ("counter-readback", "stands-still") or (
                select & a.OS and state.promise != "wrap"
            ):
                state.promise = _promise_of_counting(select) if select & a.OS else "ring-filter"
            event = self._pmu.counted_by(counter, select & a.EVENT)
            if select & a.OS and (event != "branches" or not _is_unreached(select)):
                is_code = event in ("instructions", "branches") and not select & a.CMASK
                self._advance(counter, 0, most if is_code else UNBOUNDED)

    def _run(self, run: RunLoop) -> Statement:
        before, promise, traits = self._counters_now(), "counts", frozenset[str]()
        if gate := run.gate:
            (name, counter), undone = (
                gate.register,
                {a.GLOBAL_CONTROL: self._global, a.FIXED_CONTROL: self._fixed},
            )
            closed = undone[name] if counter is None else self._counters[counter].select
            # A select that was never written is off, and is put back as it was.
            if self._freezes or self._refuses(gate) or (closed is None and counter is None):
                raise Unsound
            written = self._write(gate)
            promise, traits = written.promise, written.traits
        might_freeze, self._status_change = self._may_be_frozen, ("overflow-status", self._pmu.all_bits)
        for counter in self._counters:
            self._count_loop(counter, might_freeze)
        if self._freezes and self._most_interrupts:
            self._forget_gains(before)
        if gate:
            self._write(Write(gate.register, closed or 0))
            if closed is None and gate.register.counter is not None:
                self._counters[gate.register.counter].select = None
        return Statement(run, promise, traits=traits)

    def _counters_now(self) -> tuple[dict[int, int | None], int]:
        return {counter: state.least for counter, state in self._counters.items()}, self._surely_set

    def _forget_gains(self, before: tuple[dict[int, int | None], int]) -> None:
        """An interrupt may have frozen the counters at any moment of the loop."""
        self._may_be_frozen = True
        leasts, self._surely_set = before
        for counter, least in leasts.items():
            state = self._counters[counter]
            if least is not None and state.least is not None:
                state.most += 1 << self._pmu.width_of(counter) if state.least < least else 0
                state.least = least

    def _count_loop(self, counter: int, might_freeze: bool) -> None:
        state, program = self._counters[counter], self._program
        select = state.select or 0
        own_ring = a.USR if program.ring else a.OS
        if not self._is_on(counter):
            if state.least == state.most and state.select is not None:
                state.promise = "freeze" if self._is_frozen else "stands-still"
            return
        traps = program.turns if program.kernel == "cpuid" else 0  # The return from each exit may count.
        is_interruptible = any(map(self._interrupts, self._counters)) and select & a.OS
        extra = _WINDOW + traps + (_HANDLER if is_interruptible else 0)
        event = self._pmu.counted_by(counter, select & a.EVENT)
        least, most = _events(program, event, select, self._pmu.driver)
        if not select & own_ring:
            is_code = event in ("instructions", "branches") and not select & a.CMASK
            least, most = 0, 0 if not select & a.OS else extra if is_code else UNBOUNDED
            state.promise = "ring-filter" if most < UNBOUNDED else state.promise
        else:
            most += extra if most else 0
            state.promise = _promise_of_counting(select)
        self._advance(counter, 0 if might_freeze else least, most)

    def _advance(self, counter: int, least: int, most: int) -> None:
        state, top = self._counters[counter], 1 << self._pmu.width_of(counter)
        if state.least is None or (state.select or 0) & (a.GUEST_ONLY | a.HOST_ONLY):
            raise Unsound
        was_below = state.most < top
        state.least += least
        state.most += most
        if state.most < top or not most:
            return
        bit, interrupts = 1 << counter, self._interrupts(counter) and not self._is_masked
        self._maybe_set |= bit
        self._most_interrupts += interrupts
        self._may_be_frozen |= self._freezes and self._interrupts(counter) and not least
        if was_below and state.least >= top + _MARGIN:
            self._surely_set |= bit
            self._interrupt_is_due |= interrupts
        if state.least >= top:
            state.least, state.most = state.least - top, state.most - top
            state.promise = "wrap"

    def _read(self, read: Read) -> Statement | None:
        name, counter = read.register
        if name == a.BAD_RDPMC:
            return Statement(read, "rdpmc-index", is_refused=True)
        if name == a.INTERRUPTS:
            return self._await(read)
        if counter is not None:
            return self._read_select(read, counter) if name in a.SELECTS else self._read_count(read, counter)
        if name == a.STATUS:
            return self._read_status(read)
        if name == a.LVT:
            is_known = self._interrupt_has_come and "lvt-mask" in self._pmu.promises
            return _equals(read, "lvt-mask", a.LVT_MASKED, a.LVT_MASKED) if is_known else None
        if name == a.FIXED_CONTROL:  # As with the status, a bit that sticks outlasts the program that set it.
            bits = self._fixed_bits
            return _equals(read, "control-readback", self._fixed or 0, bits) if bits else None
        if self._pmu.version < 4 and self._may_be_frozen:  # These versions freeze by clearing the register.
            return _equals(read, "freeze", 0) if self._is_frozen else None
        return _equals(read, "control-readback", self._global)

    def _read_select(self, read: Read, counter: int) -> Statement | None:
        if (select := self._counters[counter].select) is None:
            return None
        promise = self._promise_of_select(select)
        if promise not in _UPPER_BITS:
            return _equals(read, promise, select)
        mask = _UPPER_BITS[promise] | 0xFFFF_FFFF
        return _equals(read, promise, select & mask & ~a.AMD_IGNORED, mask)

    def _read_count(self, read: Read, counter: int) -> Statement | None:
        state = self._counters[counter]
        if state.least is None or state.most >> self._pmu.width_of(counter):
            return None
        is_plain = read.register.name == a.RDPMC and state.promise == "counter-readback"
        promise = "rdpmc" if is_plain else state.promise
        if state.most - state.least >= UNBOUNDED and promise != "wrap":
            return Statement(read, promise, state.least) if state.least else None
        return Statement(read, promise, state.least, state.most)

    def _read_status(self, read: Read) -> Statement | None:
        """A reset is judged only on bits that this program set, since one that sticks outlasts it."""
        promise, bits = self._status_change
        known = bits & ~(self._maybe_set & ~self._surely_set) | self._surely_set
        if self._is_frozen and self._pmu.version >= 4:
            return _equals(read, "freeze", a.CTR_FRZ, a.CTR_FRZ)
        return _equals(read, promise, self._surely_set, known) if known else None

    def _await(self, read: Read) -> Statement | None:
        self._between_lines(UNBOUNDED)
        if self._interrupt_is_due and not self._interrupt_has_come:
            self._interrupt_has_come = True
            # Only the first interrupt of an Intel chip is sure to freeze, since it masks LVTPC.
            self._is_frozen |= self._freezes and self._most_interrupts == 1
            return Statement(read, "interrupt", least=1)
        most = min(self._most_interrupts, 1) if "lvt-mask" in self._pmu.promises else self._most_interrupts
        return Statement(read, "no-interrupt", most=most) if most <= 1 else None


def _equals(read: Read, promise: str, value: int, mask: int | None = None) -> Statement:
    return Statement(read, promise, value, value, mask)


def _promise_of_counting(select: int) -> str:
    return "counter-mask" if select & (a.CMASK | a.INV) else "counts"


def _is_unreached(select: int) -> bool:
    return (select & a.CMASK) >> a.CMASK_SHIFT >= _UNREACHED and not select & a.INV


def _events(program: Program, event: str | None, select: int, driver: str) -> tuple[int, int]:
    """The least and the most that one run of the loop counts, in a ring that the counter is set for."""
    if event is None or event == "reference cycles":  # These move in steps, which a loop may fall between.
        return 0, UNBOUNDED
    if select & a.CMASK:
        if event == "cycles":
            return 0, UNBOUNDED
        if _is_unreached(select):
            return 0, 0 if event == "branches" or program.kernel == "cpuid" else UNBOUNDED
        # The write that opens the window serializes, so a cycle with no event comes before those with one.
        threshold, is_inverted = (select & a.CMASK) >> a.CMASK_SHIFT, select & a.INV
        is_sure = (threshold == 1 and not is_inverted) or (threshold >= _UNREACHED and not select & a.EDGE)
        return int(bool(is_sure)), UNBOUNDED
    # Intel ignores INV where CMASK is 0. Neither manual says what edge does then.
    if select & a.EDGE or (select & a.INV and driver != "intel"):
        return 0, UNBOUNDED
    if event == "cycles":
        return 1, UNBOUNDED
    kernel = shipped_kernels().get(program.kernel) or special_kernels()[program.kernel]
    events = kernel.per_turn[event] * program.turns
    return events - _EDGES, events
