"""Writes a program's lines as an ordinary script (docs/scripts.md)."""

from collections.abc import Sequence

from pmuvet.programs import actions as a
from pmuvet.programs.actions import Read, Register, RunLoop, Write
from pmuvet.programs.model import Statement
from pmuvet.programs.pmu import PmuLayout

_FLAGS = {
    "USR": a.USR,
    "OS": a.OS,
    "EDGE": a.EDGE,
    "INT": a.INT,
    "EN": a.EN,
    "INV": a.INV,
    "GUEST_ONLY": a.GUEST_ONLY,
    "HOST_ONLY": a.HOST_ONLY,
}
_NAMED = {
    (a.DEBUG_CONTROL, a.FREEZE_ON_PMI): "DEBUGCTL | FREEZE_PERFMON_ON_PMI",
    (a.LVT, a.LVT_NMI | a.LVT_MASKED): "NMI | MASKED",
    (a.LVT, a.LVT_NMI): "NMI",
    (a.LVT, a.LVT_MASKED): "MASKED",
    (a.STATUS, a.CTR_FRZ): "CTR_FRZ",
}
_RDPMC_FIXED = 1 << 30
_NEAR = 1 << 20


def script_of(lines: Sequence[Statement], pmu: PmuLayout) -> str:
    """A script must expect something, even one whose last write is what fails."""
    statements = [_text(line, pmu) for line in lines]
    return "".join(
        f"{each}\n"
        for each in (statements if any(line.can_fail for line in lines) else [*statements, "expect 1"])
    )


def _text(line: Statement, pmu: PmuLayout) -> str:
    action = line.action
    if isinstance(action, RunLoop):
        return f"run {_assignment(action.gate, pmu)}" if action.gate else "run"
    if isinstance(action, Write):
        return f"{'refuses ' if line.is_refused else ''}{_assignment(action, pmu)}"
    return (
        f"refuses {_name(action.register)}" if line.is_refused else f"expect {_condition(action, line, pmu)}"
    )


def _assignment(write: Write, pmu: PmuLayout) -> str:
    return f"{_name(write.register)} = {_value(write.register, write.value, pmu)}"


def _condition(read: Read, line: Statement, pmu: PmuLayout) -> str:
    register = read.register
    name = f"interrupts({line.least or 0})" if register.name == a.INTERRUPTS else _name(register)
    if line.mask is not None:
        name += f" & {_NAMED.get((register.name, line.mask), hex(line.mask))}"
    least, most = (None if each is None else _value(register, each, pmu) for each in (line.least, line.most))
    if least == most or (most == "0" and least is None):
        return f"{name} == {most}"
    if most is None or least in (None, "0"):
        return f"{name} <= {most}" if most else f"{name} >= {least}"
    return f"{least} <= {name} <= {most}"


def _name(register: Register) -> str:
    name, counter = register
    if counter is None:
        return name
    if name == a.BAD_RDPMC:
        return f"rdpmc({counter:#x})"
    if name == a.RDPMC:
        return f"rdpmc({counter if counter < a.FIRST_FIXED else hex(_RDPMC_FIXED + counter - a.FIRST_FIXED)})"
    return f"{name}[{counter % a.FIRST_FIXED}]"


def _value(register: Register, value: int, pmu: PmuLayout) -> str:
    name, counter = register
    if (name, value) in _NAMED:
        return _NAMED[name, value]
    if name in a.SELECTS:
        words = [word for word, bit in _FLAGS.items() if value & bit]
        words += [f"CMASK[{(value & a.CMASK) >> a.CMASK_SHIFT}]"] if value & a.CMASK else []
        rest = value & ~sum(_FLAGS.values()) & ~a.CMASK
        return " | ".join([hex(rest), *words] if rest or not words else words)
    below = (1 << pmu.width) - 1 - value
    if counter is not None and pmu.width_of(counter) == pmu.width and 0 <= below < _NEAR:
        return f"mask - {below}" if below else "mask"
    if value >= (1 << 64) - _NEAR:
        return str(value - (1 << 64))
    is_count = name in (*a.COUNTS, a.RDPMC, a.INTERRUPTS)
    return str(value) if not value or (is_count and value < _NEAR) else hex(value)
