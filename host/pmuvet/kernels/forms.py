"""Every form of instruction that can run safely in a loop in ring 3, as code for kernels/snippet.asm.

That frame points RBX, RSI and RDI at a page that starts with 64 bytes of normal floating-point numbers, and
R14 at 64 bytes of zeros. RBP is 1, the vector registers are 0, and the x87 stack is empty.

However often it runs, a form raises no floating-point exception but an inexact result. An x87 stack overflow
would add an instruction (Weaver, Terpstra and Moore, ISPASS 2013).
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import iced_x86 as iced

from pmuvet.kernels.counting import accesses
from pmuvet.kernels.operands import instructions_of, names_of

_Flow = iced.FlowControl
_R = iced.Register
_MNEMONICS = names_of(iced.Mnemonic)

# They wait, change what the runner relies on, take an address from a register, or are emulated by Linux.
_UNSAFE = re.compile(
    "u?monitorx?|u?mwaitx?|tpause|wr[fg]sbase|wrpkru|xrstor.*|xsaves.*|ldtilecfg|tile.*|clui|stui|senduipi|cli|sti"
    "|enter|leave|clzero|movdir64b|enqcmds?|[ls]lwpcb|lwp.*|getsec|encl.|vmfunc|xend|xabort|x(sus|res)ldtrk"
    "|incssp.|rstorssp|saveprevssp|wrss.|s[gil]dt|smsw|str|mcommit|ptwrite|xstore.*|xcrypt.*|xsha.*|montmul|ccs_.*"
)
_PLAIN = re.compile(
    "mov|mov[sz]x|movsxd|ad[cd]|sub|sbb|and|x?or|cmp|test|inc|dec|neg|not|i?mul|v?mov([au]p[sd]|dq[au])"
)
_KEPT = {_R.R10, _R.R11, _R.R12, _R.R13, _R.R14, _R.R15, _R.CS, _R.DS, _R.ES, _R.FS, _R.GS, _R.SS}
_X87_REGISTERS = 8
_BASES = {_R.RBX, _R.RSI, _R.RDI, _R.RSP}
_WRITTEN = {
    iced.OpAccess.WRITE,
    iced.OpAccess.COND_WRITE,
    iced.OpAccess.READ_WRITE,
    iced.OpAccess.READ_COND_WRITE,
}

_SAVE_STACK, _RESTORE_STACK = bytes.fromhex("4989e1"), bytes.fromhex("4c89cc")  # mov r9, rsp; mov rsp, r9
# mov rsi, rbx; mov rdi, rbx; mov ecx, 8; xor eax, eax. What RAX holds decides how far SCAS goes.
_POINT_AT_PAGE = bytes.fromhex("4889de4889dfb90800000031c0")
_ADDRESS_OF_END = bytes.fromhex("488d2d")  # lea rbp, [rip + N]
_STORE_ADDRESS, _PUSH_ADDRESS = bytes.fromhex("48892b"), bytes.fromhex("55")  # mov [rbx], rbp; push rbp
_CLEAR_DIRECTION, _CLEAR_VECTORS = bytes.fromhex("fc"), bytes.fromhex("c5fc77")  # cld; vzeroall
# Two numbers and a free register, whatever the stack held: ffree st7; fld1; ffree st7; fld1; ffree st7.
# FNINIT would not do, since AMD counts it twice after an inexact result (Weaver).
_TWO_ONES = bytes.fromhex("ddc7d9e8ddc7d9e8ddc7")
_POINT_AT_ZEROS = bytes.fromhex("4c89f3")  # mov rbx, r14
# The frame's numbers are too large as integers for half precision, and no valid 80-bit or decimal ones.
# A true comparison would leave a NaN for the next.
_READS_ZEROS = re.compile("vcvt(u?(w|dq|qq)2ph|u?si2sh)|cmp[ps][sd]|fbld")
# A register of zeros would be a division by zero, or be reported as one.
_NEEDS_NUMBERS = re.compile("v?div[ps][sdh]|vfixupimm..|vr(cp|sqrt)28..")
_LOAD_XMM = bytes.fromhex("0f1013")  # movups xmm2, [rbx]
_LOAD_YMM = bytes.fromhex("c5fc1013c5fc101b")  # vmovups ymm2, [rbx]; vmovups ymm3, [rbx]
_LOAD_ZMM = bytes.fromhex("62f17c48101362f17c48101b")  # the same with zmm2 and zmm3
# The images of FLDENV and FRSTOR have another layout with 16-bit operands (SDM volume 1, 8.1.10).
_SHORT_IMAGES = (iced.Code.FLDENV_M14BYTE, iced.Code.FRSTOR_M94BYTE)
_OPERAND_SIZE = bytes.fromhex("66")
_BEFORE = {
    "i?div": "b80100000031d2",  # mov eax, 1; xor edx, edx
    "xgetbv|rdpmc|rdpkru|rdpru": "31c9",  # xor ecx, ecx
    "cpuid": "31c0",  # xor eax, eax
    "xsave.*": "b80300000031d2",  # mov eax, 3; xor edx, edx
    "v?ldmxcsr": "0fae1b",  # stmxcsr [rbx]
    "fldcw": "d93b",  # fnstcw [rbx]
    "fldenv|frstor": "dd33",  # fnsave [rbx]
    "fyl2xp1": "ddc7d9ee",  # ffree st7; fldz: 1 is out of its range
    "fxrstor.*": "0fae03",  # fxsave [rbx]
    "popfq?": "9c",  # pushfq
}


class Form(NamedTuple):
    text: str
    code: bytes
    """The instruction, with whatever must run before and after it."""
    helpers: bytes
    """Those others alone."""
    branches: int
    accesses: tuple[int, int] | None
    """Its loads and stores, if it is plain enough for these to be beyond dispute."""
    is_xop: bool
    """Only AMD's family 15h has it. Any other may take it for a POP, as QEMU does."""


@functools.cache
def all_forms() -> list[Form]:
    forms = {
        form.code: form for code in sorted(names_of(iced.Code)) for form in _forms_of(iced.OpCodeInfo(code))
    }
    return list(forms.values())


def _forms_of(info: iced.OpCodeInfo) -> Iterator[Form]:
    name = _MNEMONICS[info.mnemonic].lower()
    is_usual = info.is_instruction and info.mode64 and info.decoder_option == iced.DecoderOptions.NONE
    if not is_usual or info.fwait or not info.cpl3 or info.is_input_output or _UNSAFE.fullmatch(name):
        return
    for instruction, encoded in instructions_of(info):
        if not _is_safe(instruction):
            continue
        before, after = _helpers(instruction, name, len(encoded))
        is_plain = (
            _PLAIN.fullmatch(name) and not instruction.has_lock_prefix and not instruction.is_privileged
        )
        yield Form(
            _formatter().format(instruction),
            before + encoded + after,
            before + after,
            int(instruction.flow_control != _Flow.NEXT),
            accesses(instruction) if is_plain and not _has_segment(instruction) else None,
            info.encoding == iced.EncodingKind.XOP,
        )


@functools.cache
def _formatter() -> iced.Formatter:
    formatter = iced.Formatter(iced.FormatterSyntax.INTEL)
    formatter.use_pseudo_ops = False
    formatter.memory_size_options = iced.MemorySizeOptions.ALWAYS
    return formatter


def _has_segment(instruction: iced.Instruction) -> bool:
    registers = (n for n in range(instruction.op_count) if instruction.op_kind(n) == iced.OpKind.REGISTER)
    return any(iced.RegisterExt.is_segment_register(instruction.op_register(n)) for n in registers)


def _is_safe(instruction: iced.Instruction) -> bool:
    used = iced.InstructionInfoFactory().info(instruction)
    written = {
        iced.RegisterExt.full_register(each.register)
        for each in used.used_registers()
        if each.access in _WRITTEN
    }
    is_near = (
        instruction.flow_control in (_Flow.NEXT, _Flow.CONDITIONAL_BRANCH)
        or instruction.is_jmp_short_or_near
        or instruction.is_call_near
        or instruction.code
        in (iced.Code.JMP_RM64, iced.Code.CALL_RM64, iced.Code.RETNQ, iced.Code.RETNQ_IMM16)
    )
    return is_near and not written & _KEPT and all(each.base in _BASES for each in used.used_memory())


def _helpers(instruction: iced.Instruction, name: str, length: int) -> tuple[bytes, bytes]:
    """What must run before and after it. Without it, they must still be safe to run."""
    before = next((bytes.fromhex(code) for names, code in _BEFORE.items() if re.fullmatch(names, name)), b"")
    after = _CLEAR_DIRECTION if name == "std" else b""
    if instruction.is_string_instruction:
        before = _POINT_AT_PAGE
    elif instruction.code in _SHORT_IMAGES:
        before = _OPERAND_SIZE + before
    elif _NEEDS_NUMBERS.fullmatch(name):
        wide = _LOAD_ZMM if iced.RegisterExt.is_zmm(instruction.op0_register) else _LOAD_YMM
        before = _LOAD_XMM if instruction.encoding == iced.EncodingKind.LEGACY else wide
    elif _READS_ZEROS.fullmatch(name) or instruction.code == iced.Code.FLD_M80FP:
        before = _POINT_AT_ZEROS
    elif instruction.is_vsib:
        before = _CLEAR_VECTORS
    elif instruction.flow_control in (_Flow.INDIRECT_BRANCH, _Flow.INDIRECT_CALL, _Flow.RETURN):
        handing = _PUSH_ADDRESS if name == "ret" else _STORE_ADDRESS
        before = _ADDRESS_OF_END + (len(handing) + length).to_bytes(4, "little") + handing
    if _uses_x87_stack(instruction):
        before = _TWO_ONES + before
    if instruction.stack_pointer_increment:
        return _SAVE_STACK + before, after + _RESTORE_STACK
    return before, after


def _uses_x87_stack(instruction: iced.Instruction) -> bool:
    """But for those that only save or load all of it."""
    if instruction.is_save_restore_instruction:
        return False
    used = iced.InstructionInfoFactory().info(instruction).used_registers()
    moves_top = instruction.fpu_stack_increment_info().increment
    return bool(moves_top) or 0 < sum(iced.RegisterExt.is_st(each.register) for each in used) < _X87_REGISTERS
