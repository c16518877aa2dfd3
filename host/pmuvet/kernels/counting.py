"""Works out what one turn of a kernel does, where its code alone decides that."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import iced_x86 as iced

from pmuvet.kernels.arithmetic import arithmetic_of
from pmuvet.kernels.declarations import ARITHMETIC, QUANTITIES, Kernel

_Flow = iced.FlowControl
_READS = (iced.OpAccess.READ, iced.OpAccess.READ_WRITE)
_WRITES = (iced.OpAccess.WRITE, iced.OpAccess.READ_WRITE)
_DEPENDS = (iced.OpAccess.COND_READ, iced.OpAccess.COND_WRITE, iced.OpAccess.READ_COND_WRITE)
_X87_OPCODES = range(0xD8, 0xE0)
_WIDEST_ACCESS = 64
_LONGEST_TURN = 100_000
_SYSTEM_CALL = 0x80
_RESERVED = {getattr(iced.Register, name): name for name in ("R11", "R12", "R13", "R15")}
_LOOP = {"instructions": 1, "branches": 1, "conditional": 1, "taken": 1}


class Counts(NamedTuple):
    known: dict[str, int]
    """With no key for a quantity that the code does not decide."""
    obstacle: str = ""
    """Why none is known."""


def accesses(instruction: iced.Instruction) -> tuple[int, int] | None:
    """Its loads and stores, or None where they depend on data, or on microcode."""
    used = iced.InstructionInfoFactory().info(instruction).used_memory()
    is_hint = not used and instruction.mnemonic not in (iced.Mnemonic.LEA, iced.Mnemonic.NOP)
    if is_hint and any(instruction.op_kind(n) == iced.OpKind.MEMORY for n in range(instruction.op_count)):
        return None
    for each in used:
        if each.access in _DEPENDS or not 0 < iced.MemorySizeExt.size(each.memory_size) <= _WIDEST_ACCESS:
            return None
    return sum(each.access in _READS for each in used), sum(each.access in _WRITES for each in used)


def count_turn(kernel: Kernel, quantities: Sequence[str] = QUANTITIES) -> Counts:
    """Follows direct jumps, calls and returns from the body's start to the loop's own branch."""
    counts: Counter[str] = Counter()
    unknown: set[str] = set()
    returns: list[int] = []
    at = kernel.body
    decoder = iced.Decoder(64, kernel.blob)
    while counts["instructions"] < _LONGEST_TURN and 0 <= at < len(kernel.blob):
        decoder.position = decoder.ip = at
        instruction = decoder.decode()
        flow, at = instruction.flow_control, instruction.next_ip
        if _closes_loop(instruction, kernel) and not returns:
            counts.update(_LOOP)
            return Counts({name: counts[name] for name in quantities if name not in unknown})
        if flow == _Flow.UNCONDITIONAL_BRANCH and instruction.is_jmp_short_or_near:
            at = instruction.near_branch_target
        elif instruction.is_call_near:
            returns.append(at)
            at = instruction.near_branch_target
            counts["calls"] += 1
        elif instruction.code == iced.Code.RETNQ and returns:
            at = returns.pop()
            counts["returns"] += 1
        elif flow != _Flow.NEXT:
            what = "bytes that are not an instruction" if instruction.is_invalid else f"`{instruction}`"
            return Counts({}, f"the code does not show where it goes after {what}")
        _add(instruction, counts, unknown)
    return Counts({}, "its turn does not end")


def _closes_loop(instruction: iced.Instruction, kernel: Kernel) -> bool:
    """Only the two or three MOVs of kernel.inc lie between that branch and the closing write."""
    is_last = kernel.close - instruction.next_ip in (6, 9)
    return is_last and instruction.is_jcc_short_or_near and instruction.near_branch_target == kernel.body


def _add(instruction: iced.Instruction, counts: Counter[str], unknown: set[str]) -> None:
    is_branch = instruction.flow_control != _Flow.NEXT
    counts.update(instructions=1, branches=is_branch, taken=is_branch)
    memory, encoding = accesses(instruction), instruction.op_code()
    if memory is None:
        unknown |= {"loads", "stores"}
    else:
        counts.update(loads=memory[0], stores=memory[1])
    counts["locked"] += instruction.has_lock_prefix or (
        instruction.mnemonic == iced.Mnemonic.XCHG and any(memory or ())
    )
    arithmetic = arithmetic_of(instruction)
    counts.update(arithmetic)
    unknown.update(ARITHMETIC if arithmetic is None else ())
    if instruction.mnemonic == iced.Mnemonic.WAIT:
        unknown.add("x87")
    first_byte = encoding.op_code >> 8 * (encoding.op_code_len - 1)
    counts["x87"] += encoding.table == iced.OpCodeTableKind.NORMAL and first_byte in _X87_OPCODES


def misuse(code: bytes) -> str | None:
    """Why a snippet's machine code cannot be run, if that is plain from it."""
    for instruction in iced.Decoder(64, code):
        is_call = instruction.mnemonic in (iced.Mnemonic.SYSCALL, iced.Mnemonic.SYSENTER)
        if is_call or (instruction.mnemonic == iced.Mnemonic.INT and instruction.immediate8 == _SYSTEM_CALL):
            return f"`{instruction}` is a system call, which could end the runner"
        for used in iced.InstructionInfoFactory().info(instruction).used_registers():
            name = _RESERVED.get(iced.RegisterExt.full_register(used.register))
            if name and used.access in (*_WRITES, iced.OpAccess.COND_WRITE, iced.OpAccess.READ_COND_WRITE):
                return f"`{instruction}` writes {name}; R11 to R13 and R15 are reserved for the loop"
    return None
