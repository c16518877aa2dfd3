"""What can be wrong with a drawn machine: the faults and errata that each command is meant to see."""

from typing import NamedTuple

from matrix.cells import AMD, CPUS, ERRATA

from pmuvet.plan.checks import shipped_checks

CHECKS = {check.id: check for check in shipped_checks()}

_INTEL = [cpu for cpu in CPUS if cpu not in (*AMD, "prescott")]
_ANY_THREAD = ["sandybridge", "ivybridge", "haswell", "broadwell", "broadwell-server", "skylake"]
_ADAPTIVE = ["icelake", "alderlake", "sierraforest", "graniterapids", "arrowlake", "lunarlake", "pantherlake"]
_PREC_DIST = _ANY_THREAD + _ADAPTIVE
_PERFMON_V2 = ["zen4", "zen5"]
_STICK, _NO_GUEST, _ALL = ("stick", "uefi"), ("stick", "uefi", "linux"), ("stick", "uefi", "linux", "kvm")
# DEC, which ends each turn; LEA; and MOV from a register, which the snippet has.
_DEC, _LEA, _MOV = 0xFF, 0x8D, 0x89


class Flaw(NamedTuple):
    name: str
    cpus: list[str]
    sizes: range | list[int] | None = None
    """For `--inject`; None for an erratum. A range is drawn from by order of magnitude."""
    seen_by: str = ""
    """What a narrow draw must include: a check, or an event. A `run` without it takes the whole plan."""
    runners: tuple[str, ...] = _STICK
    smt: bool | None = None
    """What it needs, if it matters."""


def _erratum(name, seen_by="", runners=_STICK, cpus=CPUS):
    return Flaw(name, [cpu for cpu in cpus if name in ERRATA[cpu]], None, seen_by, runners)


def _checked_erratum(name):
    needs = CHECKS[name].needs
    in_ring_3 = name in ("SpecLockMap", "SKL091", "SRF7", "counted-twice")
    runners = ("kvm",) if name == "vmrun-counts" else _NO_GUEST if in_ring_3 else _STICK
    return _erratum(name, name, runners)._replace(
        smt=True if "smt" in needs else False if "no-smt" in needs else None
    )


def _broken_rule(name, rule, cpus):
    return Flaw(name, cpus, [1], rule)


# `overcount` comes with the write that closes a window: Linux's windows have none, and a slope cancels it.
FLAWS = {
    "run": [
        Flaw("overcount", CPUS, range(17, 10_000), "exact-count"),
        Flaw("drift", CPUS, range(100, 5000), "exact-count", _NO_GUEST),
        Flaw("drift", AMD, range(20, 200), "exact-count", ("kvm",)),
        Flaw("dead-counter", _INTEL + AMD, [0, 1], "exact-count"),
        Flaw("dead-counter", ["prescott"], [0, 2, 3, 12, 14]),
        Flaw("min-period", CPUS, range(33, 1000), "overflow-period"),
        Flaw("period-align", CPUS, [1 << bits for bits in range(1, 9)], "overflow-period"),
        Flaw("pebs-flood", _PREC_DIST, [1], "prec-dist"),
        Flaw("pebs-silent", _PREC_DIST, [1], "prec-dist", smt=True),
        Flaw("pdir-shadow", _PREC_DIST, range(3, 20), "prec-dist"),
        Flaw("no-any-thread", _ANY_THREAD, [1], "core-clks", smt=True),
        Flaw("always-alone", _ANY_THREAD, [1], "core-clks", smt=True),
        Flaw("stuck-mode", ["prescott"], [0, 1, 2, 3], "netburst-active-thread", smt=True),
        Flaw("thread-filter", ["prescott"], [1, 2], "netburst-thread-filter", smt=True),
        Flaw("swap-pmi", ["prescott"], [1], smt=True),
        _broken_rule("narrow-counters", "counter-width", CPUS),
        _broken_rule("short-rdpmc", "rdpmc", _INTEL + AMD),
        _broken_rule("no-ring-filter", "ring-filter", _INTEL + AMD),
        _broken_rule("no-counter-mask", "counter-mask", _PREC_DIST + AMD),
        _broken_rule("stale-period", "running-write", _PREC_DIST + AMD),
        _broken_rule("always-interrupts", "interrupt-masks", _PREC_DIST + AMD),
        _broken_rule("no-global-control", "global-enable", _PREC_DIST + _PERFMON_V2),
        _broken_rule("sticky-status", "global-status", _PREC_DIST + _PERFMON_V2),
        _broken_rule("no-freeze", "freeze-on-pmi", _PREC_DIST),
        _broken_rule("no-pebs-groups", "pebs-groups", _ADAPTIVE),
        _broken_rule("slow-ibs", "ibs-period", _PERFMON_V2),
        *(_checked_erratum(name) for name in CHECKS if any(name in errata for errata in ERRATA.values())),
    ],
    "survey": [
        Flaw("drift", CPUS, range(20, 2000), "instructions", _NO_GUEST),
        Flaw("drift", AMD, range(20, 200), "instructions", ("kvm",)),
        Flaw("dead-counter", _INTEL + AMD, [0, 1], "branches"),
        Flaw("double-opcode", CPUS, [_DEC, _LEA], "instructions", _ALL),
        Flaw("no-ring-filter", _INTEL + AMD, [1], "branches"),
        _erratum("SKL091", "instructions", _NO_GUEST),
        _erratum("SRF7", "instructions", _NO_GUEST),
        _erratum("counted-twice", "instructions", _NO_GUEST),
        _erratum("BJ122", "MEM_UOPS_RETIRED.ALL_LOADS")._replace(smt=True),
    ],
    "opcodes": [
        Flaw("double-opcode", CPUS, [_LEA, _MOV, 0x0FAF, 0x0F58], runners=_ALL),
        _erratum("counted-twice", cpus=["prescott"]),
        _erratum("W146", runners=_NO_GUEST),
    ],
    "replay": [
        Flaw("counted-interrupts", CPUS, [1]),
        Flaw("min-period", CPUS, range(100, 1000)),
        _erratum("SpecLockMap", runners=_NO_GUEST),
    ],
    "measure": [
        Flaw("double-opcode", CPUS, [_MOV], runners=_ALL),
        Flaw("drift", CPUS, range(2, 50), runners=_ALL),
        Flaw("dead-counter", _INTEL + AMD, [0]),
    ],
}
