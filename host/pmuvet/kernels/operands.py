"""Gives an opcode operands that are safe in kernels/snippet.asm: once registers, and once memory."""

import functools
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import iced_x86 as iced

_Kind = iced.OpKind
# For the first operand, and for the others. RBP is 1, so it is safe as a count, a divisor or a bit's number.
_GENERAL = {"R8": ("R8L", "BPL"), "R16": ("R8W", "BP"), "R32": ("R8D", "EBP"), "R64": ("R8", "RBP")}
_REGISTER = re.compile(r"(R8|R16|R32|R64|[XYZ]?MM|K)(P\d)?_(REG|RM|VVVV|OPCODE|IS[45]|OR_MEM|REG_MEM)(_MPX)?")
_FIXED = ("AL", "CL", "AX", "DX", "EAX", "RAX", "ST0", "ES", "CS", "SS", "DS", "FS", "GS")
_IMMEDIATES = {
    "IMM8": _Kind.IMMEDIATE8,
    "IMM8_CONST_1": _Kind.IMMEDIATE8,
    "IMM4_M2Z": _Kind.IMMEDIATE8,
    "IMM8SEX16": _Kind.IMMEDIATE8TO16,
    "IMM8SEX32": _Kind.IMMEDIATE8TO32,
    "IMM8SEX64": _Kind.IMMEDIATE8TO64,
    "IMM16": _Kind.IMMEDIATE16,
    "IMM32": _Kind.IMMEDIATE32,
    "IMM32SEX64": _Kind.IMMEDIATE32TO64,
    "IMM64": _Kind.IMMEDIATE64,
}
_STRINGS = {"SEG_RSI": _Kind.MEMORY_SEG_RSI, "ES_RDI": _Kind.MEMORY_ESRDI, "SEG_RDI": _Kind.MEMORY_SEG_RDI}
_READS_ITS_FIRST = (iced.Mnemonic.DIV, iced.Mnemonic.IDIV, iced.Mnemonic.JMP, iced.Mnemonic.CALL)


@functools.cache
def names_of(enumeration: ModuleType) -> dict[Any, str]:
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}


def instructions_of(info: iced.OpCodeInfo) -> Iterator[tuple[iced.Instruction, bytes]]:
    """Each as it decodes again, with its bytes. LOCK and REP make further forms."""
    kinds = [names_of(iced.OpCodeOperandKind)[kind] for kind in info.op_kinds()]
    for in_memory in (False, True) if any("_OR_MEM" in kind for kind in kinds) else (False,):
        instruction = iced.Instruction()
        instruction.code = info.code
        if not all(_set_operand(instruction, n, kind, in_memory) for n, kind in enumerate(kinds)):
            return
        if info.require_op_mask_register:
            instruction.op_mask = iced.Register.K1
        yield from _encoded(instruction)
        instruction.has_lock_prefix = info.can_use_lock_prefix and instruction.op0_kind == _Kind.MEMORY
        instruction.has_rep_prefix = instruction.is_string_instruction
        if instruction.has_lock_prefix or instruction.has_rep_prefix:
            yield from _encoded(instruction)


def _encoded(instruction: iced.Instruction) -> Iterator[tuple[iced.Instruction, bytes]]:
    encoder = iced.Encoder(64)
    try:
        length = encoder.encode(instruction, 0)
        if instruction.op0_kind == _Kind.NEAR_BRANCH64:  # Taken or not, it leads to the next instruction.
            instruction.near_branch64 = length
            encoder.take_buffer()
            encoder.encode(instruction, 0)
    except ValueError:
        return
    code = encoder.take_buffer()
    decoded = iced.Decoder(64, code).decode()
    if (decoded.code, decoded.len) == (instruction.code, len(code)):
        yield decoded, code


def _set_operand(instruction: iced.Instruction, n: int, kind: str, in_memory: bool) -> bool:
    if kind in ("MEM", "SEG_RBX_AL") or kind.startswith("MEM_VSIB") or (in_memory and "_OR_MEM" in kind):
        instruction.set_op_kind(n, _Kind.MEMORY)
        instruction.memory_base = iced.Register.RBX
        index = "AL" if kind == "SEG_RBX_AL" else f"{kind[-1]}MM7" if "VSIB" in kind else "NONE"
        instruction.memory_index = getattr(iced.Register, index)
    elif register := _register(instruction, n, kind):
        instruction.set_op_kind(n, _Kind.REGISTER)
        instruction.set_op_register(n, getattr(iced.Register, register))
    elif kind in _IMMEDIATES:
        is_second = n and instruction.op_kind(n - 1) == _Kind.IMMEDIATE8
        instruction.set_op_kind(n, _Kind.IMMEDIATE8_2ND if is_second else _IMMEDIATES[kind])
        instruction.set_immediate_u32(n, 0 if instruction.mnemonic == iced.Mnemonic.RET else 1)
    elif kind in _STRINGS:
        instruction.set_op_kind(n, _STRINGS[kind])
    elif kind in ("BR64_1", "BR64_4"):
        instruction.set_op_kind(n, _Kind.NEAR_BRANCH64)
    else:
        return False
    return True


def _register(instruction: iced.Instruction, n: int, kind: str) -> str | None:
    if kind in _FIXED:
        return kind
    if not (found := _REGISTER.fullmatch(kind)):
        return {"STI_OPCODE": "ST1", "SEG_REG": "DS"}.get(kind)
    if found[1] in _GENERAL:
        return _GENERAL[found[1]][bool(n) or instruction.mnemonic in _READS_ITS_FIRST]
    return f"{found[1]}{4 if found[2] else n + 1}"
