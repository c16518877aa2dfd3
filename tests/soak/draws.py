"""Draws the runs of a soak: a command, a processor, a runner, interference, and perhaps things wrong."""

import functools
import math
import random
from dataclasses import dataclass, field

from matrix.cells import COMMANDS, CPUS, ERRATA, RUNNERS, obstacle, processor_of, some_events
from soak.flaws import CHECKS, FLAWS

from pmuvet.plan.fitting import fit_check
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import load_processors

CALM = 10
"""SMIs are rare enough to expect a verdict if they strike under one window in so many."""

# What is costly is drawn seldom: the opcodes, or Linux, take ten times as long as a few checks.
_COMMANDS = {"run": 48, "survey": 21, "measure": 25.5, "replay": 4, "opcodes": 1.5}
_MOST_BOUNDED_SKID = 10_000
"""rr's allowance on Zen. With a far longer skid, KVM's host or a replay really loses interrupts."""
_RUNNERS = {"stick": 94, "uefi": 3, "linux": 3, "kvm": 14}
_WHOLE_PLANS = 0.2
_FLAWS_AT_ONCE = (1, 1, 2, 3)
# The counts of each can be worked out, and each has a MOV from a register.
_SNIPPETS = (
    "mov rbx, rax; add rax, 1",
    "mov [rdi], rax; mov rcx, [rsi - 8]; imul rcx, rax",
    "mov [rbp - 8], rdx; push rax; pop rdx; jmp next; nop; next:",
    "call .f; jmp .on; .f: mov rcx, rax; ret; .on:",
    "mov [r14], rax; addps xmm0, xmm1; fld1; fstp st0",
)


@dataclass
class Draw:
    command: str
    cpu: str
    runner: str
    smt: bool = True
    options: list[str] = field(default_factory=list)
    """The command's own."""
    harmless: dict[str, int] = field(default_factory=dict)
    faults: dict[str, int] = field(default_factory=dict)
    errata: list[str] = field(default_factory=list)
    """Those that are not mended."""

    @property
    def is_faulty(self):
        return bool(self.faults or self.errata)

    @property
    def is_calm(self):
        return self.harmless.get("smi", self.harmless.get("random-smi", math.inf)) > CALM

    @property
    def arguments(self):
        mended = [name for name in ERRATA[self.cpu] if name not in self.errata] if self.errata else ["all"]
        return [
            *COMMANDS[self.command],
            f"--sim={self.cpu}",
            *RUNNERS[self.runner],
            f"--smt={'on' if self.smt else 'off'}",
            *([f"--without={','.join(mended)}"] if mended else []),
            *(f"--inject={name}={value}" for name, value in (self.faults | self.harmless).items()),
            *self.options,
        ]


def draw(seed, number, is_faulty):
    """It depends on nothing else, so any part of a soak can be run alone."""
    chance = random.Random(f"{seed} {number} {is_faulty}")
    cpu, command = chance.choice(CPUS), _weighted(chance, _COMMANDS)
    command = "survey" if obstacle(cpu, "stick", command) else command
    runners = {name: weight for name, weight in _RUNNERS.items() if not obstacle(cpu, name, command)}
    runner = _weighted(chance, runners)
    # A second thread makes Linux and KVM three times as slow.
    drawn = Draw(command, cpu, runner, chance.random() < (0.25 if runner in ("linux", "kvm") else 0.6))
    drawn.harmless = _interference(chance)
    if (runner == "kvm" or command == "replay") and "skid" in drawn.harmless:
        drawn.harmless["skid"] = min(drawn.harmless["skid"], _MOST_BOUNDED_SKID)
    flaws = _add_flaws(chance, drawn) if is_faulty else []
    if not is_faulty and runner in ("stick", "uefi"):
        drawn.harmless |= {name: 1 for name in ("firmware-counters", "x2apic") if chance.random() < 0.1}
    if command == "survey":
        drawn.harmless["all-events"] = chance.randrange(1 << 20)
    if command in _OPTIONS:
        drawn.options = _OPTIONS[command](chance, drawn, flaws)
    return drawn


def _add_flaws(chance, drawn):
    fitting = [
        each for each in FLAWS[drawn.command] if drawn.cpu in each.cpus and drawn.runner in each.runners
    ]
    chosen = []
    for flaw in chance.sample(fitting, min(len(fitting), chance.choice(_FLAWS_AT_ONCE))):
        if {True, False} <= {each.smt for each in (*chosen, flaw)}:
            continue
        chosen.append(flaw)
        drawn.smt = drawn.smt if flaw.smt is None else flaw.smt
        if flaw.sizes is None:
            drawn.errata.append(flaw.name)
        elif isinstance(flaw.sizes, range):
            drawn.faults[flaw.name] = _spread(chance, flaw.sizes[0], flaw.sizes[-1])
        else:
            drawn.faults[flaw.name] = chance.choice(flaw.sizes)
    return chosen


@functools.cache
def _takers(name):
    return set(fit_check(CHECKS[name], load_processors()))


def _checks(chance, drawn, flaws):
    standard = [name for name, check in CHECKS.items() if not check.on_request]
    needed = [flaw.seen_by for flaw in flaws]
    if chance.random() < _WHOLE_PLANS or not all(needed):
        further = [name for name in needed if name and name not in standard]
        return [f"--only={','.join(standard + further)}"] if further else []
    chance.shuffle(standard)
    fitting = (name for name in standard if processor_of(drawn.cpu).name in _takers(name))
    others = [name for name, _ in zip(fitting, range(chance.randint(1, 5)), strict=False)]
    # Every runner can run one of these two, so there is always something to decide.
    basic = chance.choice(["exact-count", "overflow-period"])
    return [f"--only={','.join(dict.fromkeys([*needed, basic, *others]))}"]


def _events(chance, drawn, flaws):
    needed = [flaw.seen_by for flaw in flaws] or [chance.choice(["instructions", "branches"])]
    others = some_events(drawn.cpu, chance.randint(1, 3), chance)
    return [f"--events={','.join(dict.fromkeys([*needed, *others]))}"]


def _snippet(chance, drawn, flaws):
    generic = [
        name
        for name in ("branches", "cycles", "loads", "stores")
        if name in generic_events(processor_of(drawn.cpu))
    ]
    events = ["instructions", *chance.sample(generic, chance.randint(0, len(generic)))]
    # With SMT on, pmuvet refuses to count what leaks between siblings.
    events = [
        name
        for name in events
        if not (drawn.smt and "no-smt" in generic_events(processor_of(drawn.cpu))[name].needs)
    ]
    ring = 3 if drawn.runner == "linux" else chance.choice([0, 3, 3])
    setup = f"mov eax, {chance.randrange(100)}"
    return [f"--events={','.join(events)}", f"--ring={ring}", f"--setup={setup}", chance.choice(_SNIPPETS)]


_OPTIONS = {"run": _checks, "survey": _events, "measure": _snippet}


def _interference(chance):
    injected = {"seed": chance.randrange(1, 1 << 30)}
    if chance.random() < 0.7:
        injected["noise"] = chance.randrange(1 << 20)
    if chance.random() < 0.3:
        injected["skid"] = _spread(chance, 1, 1_000_000)
    if chance.random() < 0.3:
        injected["pebs-only"] = 1
    kind = chance.choice(["smi", "random-smi", "random-smi", "smi-interval", None])
    if kind:
        injected[kind] = _spread(chance, *((10**7, 10**9) if kind == "smi-interval" else (2, 1000)))
    return injected


def _weighted(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def _spread(chance, least, most):
    """Each order of magnitude is as likely."""
    return round(math.exp(chance.uniform(math.log(least), math.log(most))))
