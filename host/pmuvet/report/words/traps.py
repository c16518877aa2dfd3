"""Puts a trial's `fault` field into words."""

_EXCEPTIONS = {
    "0": "#DE (divide error)",
    "1": "#DB (debug)",
    "3": "#BP (breakpoint)",
    "6": "#UD (invalid opcode)",
    "7": "#NM (no x87 or SSE)",
    "8": "#DF (double fault)",
    "11": "#NP (segment not present)",
    "12": "#SS (stack fault)",
    "13": "#GP (general protection)",
    "14": "#PF (page fault)",
    "16": "#MF (x87 error)",
    "17": "#AC (alignment check)",
    "18": "#MC (machine check)",
    "19": "#XM (SIMD error)",
}

SIMULATED_REFUSAL = (
    "The simulator raises #GP for an event that it does not model, or on a counter that cannot count it. "
    "docs/simulator.md lists its events; a real chip may count this one."
)


def is_refused_msr(fault: str | None) -> bool:
    return (fault or "").startswith("msr:")


def describe_fault(fault: str) -> str:
    if fault == "timeout":
        return "the kernel did not end"
    if fault == "reset":
        return "hung or reset the machine"
    vector, _, where = fault.partition(":")
    if is_refused_msr(fault):
        return f"#GP on access to MSR 0x{where.removeprefix('0x')}"
    return f"{_EXCEPTIONS.get(vector, f'exception {vector}')} at {where}"
