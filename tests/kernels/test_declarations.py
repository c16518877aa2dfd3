"""Holds each kernel's declared counts against witnesses that share no code with the simulator."""

import itertools
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import capstone
import pytest
import unicorn
from unicorn import x86_const

from pmuvet.kernels.declarations import parse_kernel

ROOT = Path(__file__).parent.parent.parent
NAMES = sorted(path.stem for path in (ROOT / "kernels").glob("*.asm"))
FLAGS = Path("/proc/cpuinfo").read_text().split()
QUANTITIES = "instructions branches conditional taken not_taken calls returns far loads stores locked x87"
KEEPS_RCX, PRIVILEGED, MICROCODED, USER_ONLY = 1, 2, 4, 8
MEMORY = {"loads", "stores"}
FAR = {"retf", "retfq", "iretq", "int", "lcall", "ljmp"}
FUSING = {"cmp", "test", "add", "sub", "and", "or", "xor", "inc", "dec"}
DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
FAULT = b"\xcd\x81"
BASE, SCRATCH, SHARED, STACK = 0x100000, 0x200000, 0x210000, 0x220000


class Blob:
    def __init__(self, path):
        self.path = path
        self.bytes = path.read_bytes()
        self.decoded = {}
        offsets = struct.unpack_from("<7I", self.bytes, 116)
        self.setup, _, self.body, self.close, self.map, self.steps, self.flags = offsets
        self.counts = struct.unpack_from("<24i", self.bytes, 144)

    def declared(self, turns):
        counts = zip(QUANTITIES.split(), self.counts[:12], self.counts[12:], strict=True)
        return +Counter({name: turns * per_turn + once for name, per_turn, once in counts})

    def instruction(self, offset):
        if offset not in self.decoded:
            self.decoded[offset] = next(DECODER.disasm(self.bytes[offset : offset + 15], offset, 1))
        return self.decoded[offset]

    def classify(self, trace):
        """A REP string is seen once for each element, and retires once."""
        counts = Counter()
        for (offset, following), times in Counter(itertools.pairwise(trace)).items():
            instruction = self.instruction(offset)
            name = instruction.mnemonic
            if following == offset and name.startswith("rep"):
                continue
            conditional = name.startswith("j") and name != "jmp"
            near = conditional or name in ("jmp", "call", "ret")
            falls_through = conditional and following == offset + instruction.size
            kinds = dict(
                instructions=1,
                branches=near or name in FAR,
                conditional=conditional,
                taken=near and not falls_through,
                not_taken=falls_through,
                calls=name == "call",
                returns=name == "ret",
                far=name in FAR,
                locked=name.startswith("lock"),
                x87=name.startswith("f"),
            )
            counts.update({kind: times * n for kind, n in kinds.items()})
        return +counts


def step_natively(blob, turns):
    arguments = map(str, (blob.path, blob.setup, blob.body, blob.close, turns))
    output = subprocess.run([ROOT / "build/tests/kernels/step", *arguments], capture_output=True, check=True)
    return [offset for (offset,) in struct.iter_unpack("<I", output.stdout)]


def emulate(blob, turns):
    """The trace, the memory accesses, and whether RCX and R11 to R13 came through."""
    cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64)
    cpu.mem_map(BASE, STACK + 0x1000 - BASE)
    cpu.mem_write(BASE, blob.bytes)
    cpu.mem_write(STACK, struct.pack("<Q", BASE))
    start = {"RSP": STACK, "R10": SHARED, "R14": SCRATCH, "R15": turns, "R11": 11, "R12": 12, "R13": 13}
    for name, value in start.items():
        cpu.reg_write(getattr(x86_const, f"UC_X86_REG_{name}"), value)
    cpu.emu_start(BASE + blob.setup, BASE)
    cpu.reg_write(x86_const.UC_X86_REG_RCX, 11)

    trace, memory = [], Counter()
    cpu.hook_add(unicorn.UC_HOOK_CODE, lambda _cpu, address, *_: trace.append(address - BASE))
    cpu.hook_add(unicorn.UC_HOOK_MEM_READ, lambda *_: memory.update(loads=1))
    cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE, lambda *_: memory.update(stores=1))
    cpu.hook_add(unicorn.UC_HOOK_INTR, lambda *_: None)
    cpu.emu_start(BASE + blob.body, BASE + blob.close, count=1_000_000)
    operands = [cpu.reg_read(getattr(x86_const, f"UC_X86_REG_{name}")) for name in ("RCX", "RAX", "RDX")]
    assert operands == [11, 12, 13], "the closing write has lost its operands"
    retired = [offset for offset in trace if not blob.bytes.startswith(FAULT, offset)]
    return [*retired, blob.close], memory


def needed_flag(blob):
    """Unicorn runs none of these either."""
    name = blob.path.stem
    return "avx512f" if "-512-" in name else "fma" if name.startswith("fma-") else "avx" * ("-256-" in name)


def further(blob, trace):
    """The host's own quantities, but for split accesses, which a trace does not show."""
    counts = Counter()
    for instruction in map(blob.instruction, trace[:-1]):
        name, operands = instruction.mnemonic, instruction.op_str
        if found := re.fullmatch(r"v?(fm)?(add|sub|mul|div)\d*([sp])([sd])", name):
            width = "scalar" if found[3] == "s" else {"x": 128, "y": 256, "z": 512}[operands[0]]
            precision, bits = ("single", 32) if found[4] == "s" else ("double", 64)
            kind = "fma" if found[1] else {"mul": "multiply", "div": "divide"}.get(found[2], "add")
            operations = 2 if found[1] else 1
            counts[f"fp_{width}_{precision}"] += operations
            counts[f"{kind}_flops_{precision}"] += operations * (1 if width == "scalar" else width // bits)
        is_indirect = not operands.startswith("0x")
        counts.update(
            indirect_jumps=name == "jmp" and is_indirect,
            indirect_calls=name == "call" and is_indirect,
            divides=name in ("div", "idiv"),
            fp_divides=name == "divsd",
        )
    return +counts


def check(blob):
    native = not blob.flags & (PRIVILEGED | USER_ONLY)
    if needed_flag(blob) and needed_flag(blob) not in FLAGS:
        pytest.skip(f"this processor lacks {needed_flag(blob)}")
    for turns in 1, 70:
        declared = blob.declared(turns)
        without_memory = Counter({name: count for name, count in declared.items() if name not in MEMORY})
        if native:
            trace = step_natively(blob, turns)
            assert blob.classify(trace) == without_memory
            noted = parse_kernel(blob.bytes, blob.path).further
            assert further(blob, trace) == {key: turns * n for key, n in noted.items() if "split" not in key}
        # Far returns need descriptor tables, which the native run has and Unicorn lacks.
        if not (native and declared["far"]) and not needed_flag(blob):
            trace, memory = emulate(blob, turns)
            assert blob.classify(trace) + (Counter() if blob.flags & MICROCODED else memory) == declared
        steps = struct.unpack_from(f"<{blob.steps}H", blob.bytes, blob.map)
        assert tuple(dict.fromkeys(trace))[: blob.steps] == steps


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_does_what_it_declares(name):
    check(Blob(ROOT / f"host/pmuvet/built/kernels/{name}.bin"))


def test_ten_thousand_is_exactly_that():
    blob = Blob(ROOT / "host/pmuvet/built/kernels/ten-thousand.bin")
    (turns,) = struct.unpack_from("<I", blob.bytes, 112)
    window = 2
    assert len(step_natively(blob, turns)[:-1]) == 10_000 + window


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("loads", "counts loads, 4", "counts loads, 3"),
        ("calls", "counts returns, 2", "counts returns, 1"),
        ("divides", "also_counts divides, 2", "also_counts divides, 1"),
        ("taken", "counts taken, 4", "counts not_taken, 4"),
        ("control-register", "counts instructions, 2", "counts instructions, 3"),
        ("rep-stos", "microcoded", "microcoded\nkeeps_rcx"),
    ],
)
def test_a_wrong_declaration_fails(tmp_path, name, right, wrong):
    source = tmp_path / "wrong.asm"
    source.write_text((ROOT / f"kernels/{name}.asm").read_text().replace(right, wrong))
    subprocess.run(["nasm", "-I", f"{ROOT}/kernels/", "-o", tmp_path / "wrong.bin", source], check=True)
    with pytest.raises(AssertionError):
        check(Blob(tmp_path / "wrong.bin"))


def fusable_pairs(name):
    blob = Blob(ROOT / f"host/pmuvet/built/kernels/{name}.bin")
    names = [blob.instruction(offset).mnemonic for offset in step_natively(blob, 1)]
    pairs = itertools.pairwise(names)
    return [(first, then) for first, then in pairs if first in FUSING and then.startswith("j")]


def test_no_pair_can_fuse_where_samples_are_placed():
    assert fusable_pairs("loop") == [("dec", "jne")]
    assert [fusable_pairs(name) for name in ("unfused", "slow", "ten-thousand")] == [[]] * 3
