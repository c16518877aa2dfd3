"""How to see a trial's deviation without pmuvet: the accesses in order, the loop, and what to read."""

import functools
import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

from pmuvet.base.tools import built_file
from pmuvet.findings.own_code import own_code, shipped_kernel
from pmuvet.judge.model import JudgedTrial
from pmuvet.log.model import Boot, Core
from pmuvet.log.scans import ANY_COUNTER

_ARCHITECTURAL_PEBS = "15"
_MOST_LINES = 60
_MOST_COUNTERS = {"netburst": 18}
_ADDRESS = re.compile(r"MSR\[(0x[0-9a-f]+)(?: \+ (?:(\d) \* )?(n)\b|\])")
_ACCESS = re.compile(r"(?:([a-z0-9]+)\.)?([0-9a-f]+):([0-9a-f]+)")
_RDPMC_FIXED = 1 << 30
_SIBLINGS = {
    "halt": "Keep its sibling halted.",
    "spin": "Keep its sibling spinning on PAUSE.",
    "kernel": "Have its sibling run the loop over and over.",
    "paired": "Have its sibling run the loop once, while the counters are on.",
    "part": "Have its sibling spin for a part of the loop's turns, and then halt.",
}
_LINES = {
    "rdpmc": "rdpmc {number:#x} -> {value:#x}",
    "store": "write {value:#x} to memory at {number:#x}",
    "load": "read memory at {number:#x} -> {value:#x}",
    "wrlvt": "write {value:#x} to the APIC's LVTPC",
    "rdlvt": "read the APIC's LVTPC -> {value:#x}",
    "cr4": "write {value:#x} to CR4",
    "nmis": "wait for {number} NMIs, and count them -> {value}",
}
_MARKS = {"run": "run the loop", "clear": "clear the branch records", "fault": "  (that raised an exception)"}
_USER, _KERNEL, _PRECISE, _SAMPLING, _MEASURED = (1 << bit for bit in range(5))


class Block(NamedTuple):
    """A paragraph, and the lines of code that it introduces."""

    text: str
    code: tuple[str, ...] = ()


class Access(NamedTuple):
    """An item of a transcript (docs/formats.md)."""

    kind: str
    number: int = 0
    value: int = 0


def steps(trial: JudgedTrial, core: Core, boot: Boot) -> list[Block]:
    own = _accesses(trial, "writes")
    if not own:
        blocks = [_without_transcript(trial)]
    elif boot.runner == "linux":
        blocks = [_under_linux(trial, own)]
    else:
        blocks = list(_on_bare_machine(trial, own, core.fields.get("driver", "")))
    if not trial.measure.takes_script or not own or Access("run") in own:
        blocks += _code(trial, boot)
    return [*blocks, *_reading(trial, boot)]


def _accesses(trial: JudgedTrial, key: str) -> list[Access]:
    def access(item: str) -> Access:
        found = _ACCESS.fullmatch(item)
        return Access(found[1] or "wrmsr", int(found[2], 16), int(found[3], 16)) if found else Access(item)

    return [access(item) for item in trial.trial.details.get(key, "").split(",") if item]


def _without_transcript(trial: JudgedTrial) -> Block:
    counter = trial.trial.point.counter
    where = "" if counter == ANY_COUNTER else f" on counter {counter}"
    return Block(
        f"Count the event {trial.group.fields.get('event')}{where}, in ring {trial.group.ring}. "
        "The log does not list the register writes of this trial."
    )


def _on_bare_machine(trial: JudgedTrial, own: list[Access], driver: str) -> Iterator[Block]:
    def lines(accesses: list[Access]) -> tuple[str, ...]:
        return tuple(_line(each, _msr_names(driver)) for each in accesses)

    # Unless the plan gave the sibling something to do, its writes only served to prove its state.
    fields, sibling = trial.group.fields, _accesses(trial, "sibling_writes")
    if sibling and ("steps" in fields or "sibling:" in fields.get("also", "")):
        yield Block("First, on the sibling:", lines(sibling))
    cpu = f"the processor with APIC ID {trial.trial.cpus[0]}" if trial.trial.cpus else "one processor"
    text = f"On {cpu}, in ring 0 with interrupts off, do the following."
    if trial.group.ring:
        text += " Only the loop runs in ring 3."
    if trial.measure.takes_script:
        text += " Each -> gives what was read."
    yield Block(f"{text} {_SIBLINGS.get(trial.trial.point.sibling, '')}".rstrip(), lines(own))


def _line(access: Access, names: dict[int, str]) -> str:
    kind, number, value = access
    if kind in ("wrmsr", "rdmsr"):
        operand = f"{value:#x}" if kind == "wrmsr" else f"-> {value:#x}"
        return f"{kind} {number:<#10x} {operand:<21} {names.get(number, '')}".rstrip()
    return _LINES[kind].format(number=number, value=value) if kind in _LINES else _MARKS.get(kind, kind)


@functools.cache
def _msr_names(driver: str) -> dict[int, str]:
    """By the names that scripts use."""
    tables = tomllib.loads(files("pmuvet.processors").joinpath("msrs.toml").read_text())
    names = {}
    for name, expression in (tables["all"] | tables.get(driver.replace("zhaoxin", "intel"), {})).items():
        if found := _ADDRESS.match(expression):
            first, stride = int(found[1], 16), int(found[2] or 1)
            for n in range(_MOST_COUNTERS.get(driver, 10) if found[3] else 1):
                names[first + stride * n] = f"{name}{n}" if found[3] else name
    return names


def _under_linux(trial: JudgedTrial, own: list[Access]) -> Block:
    kind = next((each.value for each in own if each.kind == "type"), 0)
    period, events = trial.trial.point.period, list[list[str]]()
    for access in own:
        if access.kind == "config1" and events:
            events[-1].append(f"config1={access.value:#x}")
        elif access.kind == "open":
            bits = access.number
            attributes = {
                "exclude_user=1": not bits & _USER,
                "exclude_kernel=1": not bits & _KERNEL,
                "precise_ip=1": bits & _PRECISE,
                f"sample_period={period if bits & _MEASURED else 1 << 30}": bits & _SAMPLING,
                "pinned=1 disabled=1": not events,
            }
            name = "measured" if bits & _MEASURED else "open"
            words = (text for text, is_set in attributes.items() if is_set)
            events.append([f"{name:<8} type={kind} config={access.value:#x}", *words])
    enable = "PERF_EVENT_IOC_REFRESH, 1" if trial.measure.overflows_once else "PERF_EVENT_IOC_ENABLE"
    around = ("read the measured event", "run the loop", "read it again") if not period else ("run the loop",)
    text = "Pin a thread to one CPU, and open these with perf_event_open as one group, led by the first."
    if any(each.kind == "open" and not each.number & (_USER | _KERNEL) for each in own):
        text += " Those that count in no ring only push the measured event onto its counter."
    if trial.trial.point.sibling in ("spin", "kernel"):
        text += f" {_SIBLINGS[trial.trial.point.sibling]}"
    return Block(text, (*map(" ".join, events), f"ioctl {enable}", *around))


def _code(trial: JudgedTrial, boot: Boot) -> list[Block]:
    name, turns = trial.kernel, trial.trial.point.turns
    if own := own_code(trial):
        text = "The loop runs from `body` to `end_body`, which is DEC R15 and JNZ. The rest runs first"
        lines, turns = own.source.splitlines()[1:], own.turns or turns
    elif kernel := shipped_kernel(name):
        from pmuvet.kernels.disassembly import listing  # The disassembler is slow to load.

        set_up, loop, subroutines = listing(kernel)
        text = f"The loop is pmuvet's kernel {name}"
        if boot.begin.get("build") != built_file("build-id").read_text().strip():
            text += ", as the version that made this report has it"
        lines = [*_headed("before the counter starts", set_up), *loop, *_headed("out of line", subroutines)]
    else:
        return [Block(f"The loop is the experiment's own kernel {name}, whose source the log does not hold.")]
    text += f". R15 starts at {turns or 'the number of turns'}"
    if any("r14" in line for line in lines):
        text += ", and R14 points to scratch memory"
    return [Block(f"{text}:", tuple(_shortened(lines)))]


def _headed(heading: str, lines: list[str]) -> list[str]:
    return [f"; {heading}", *lines] if lines else []


def _shortened(lines: list[str]) -> list[str]:
    runs = ((text, len(list(same))) for text, same in groupby(lines))
    short = [f"    times {times} {text.strip()}" if times > 1 else text for text, times in runs]
    if len(short) > _MOST_LINES:
        half = _MOST_LINES // 2
        short[half:-half] = [f"    ; {len(short) - 2 * half} more lines, which its source has"]
    return short


def _reading(trial: JudgedTrial, boot: Boot) -> list[Block]:
    if trial.measure.takes_script:
        text = "Those steps come from this script (docs/scripts.md in pmuvet has its words)."
        if "DS_AREA" in (says := trial.group.fields.get("says", "")):
            text += " DS_AREA gets an empty debug store with a PEBS buffer."
        if "ARCH_BUFFER" in says:
            text += " ARCH_PEBS_BASE gets the physical address of an empty buffer of 64 KiB."
        return [Block(text, tuple(says.split(";")))]
    if trial.measure.counts_events:
        return [Block(_counts(trial, boot))]
    if boot.runner == "linux":
        return [Block("Then count the samples in the measured event's ring buffer.")]
    if trial.measure.uses_pebs and any(core.fields.get("pebs") == _ARCHITECTURAL_PEBS for core in boot.cores):
        return [Block("MSR 0x3f4 points to an empty buffer. Count the records in it afterwards.")]
    if trial.measure.uses_pebs:
        return [
            Block(
                "DS_AREA points to a debug store that reloads the counter with minus the period. "
                "Count the records in its buffer afterwards."
            )
        ]
    reload = "loads it with minus the period, " if trial.measure.is_reloaded else ""
    return [
        Block(
            "Set the APIC's LVTPC to deliver an NMI, and count the NMIs. Their handler stops the counter, "
            f"clears its overflow flag, {reload}unmasks LVTPC, and lets the counter go on."
        )
    ]


def _counts(trial: JudgedTrial, boot: Boot) -> str:
    counter, attempt = trial.trial.point.counter, trial.typical
    text = "Do it all twice, the second time with twice the turns"
    if boot.runner != "linux" and counter != ANY_COUNTER:
        index = int(counter) if counter.isdigit() else _RDPMC_FIXED + int(counter[1:])
        text += f", and read the counter after each (RDPMC {index:#x})"
    text += "."
    if attempt and attempt.windows:
        (short, _), (long, _) = attempt.windows
        text += f" It should read about {short} and {long},"
        text += f" and read {attempt.numbers[0]} and {attempt.numbers[1]}."
    elif attempt and len(attempt.numbers) > 1:
        text += f" It read {attempt.numbers[0]} and {attempt.numbers[1]}."
    if attempt and attempt.excess:
        return f"{text} Both readings are out by the same amount, so do not subtract them."
    return f"{text} The observed count is the second reading less the first."
