"""The floating-point arithmetic of one instruction, in the quantities that kernels declare."""

import re
from collections import Counter

import iced_x86 as iced

_KINDS = {"ADD": "add", "SUB": "add", "MUL": "multiply", "DIV": "divide"}
_PLAIN = re.compile(r"V?(?:(ADD|SUB|MUL|DIV)|FN?M(?:ADD|SUB)\d{3})([PS])([SD])")
_NO_ARITHMETIC = re.compile(r"V?(MOV|P[A-Z]|AND|OR|XOR|SHUF|UNPCK|BLEND|BROADCAST|INSERT|EXTRACT|ZERO).*")
_MNEMONICS = {number: name for name, number in vars(iced.Mnemonic).items() if name.isupper()}


def arithmetic_of(instruction: iced.Instruction) -> Counter[str] | None:
    """None for a vector instruction that the makers' events may or may not count."""
    used = iced.InstructionInfoFactory().info(instruction).used_registers()
    mnemonic = _MNEMONICS[instruction.mnemonic]
    if not any(iced.RegisterExt.is_vector_register(each.register) for each in used):
        return Counter()
    if _NO_ARITHMETIC.fullmatch(mnemonic):
        return Counter()
    plain = _PLAIN.fullmatch(mnemonic)
    if not plain or instruction.has_op_mask:
        return None
    precision, bits = ("single", 32) if plain[3] == "S" else ("double", 64)
    width = 8 * iced.RegisterExt.size(instruction.op0_register) if plain[2] == "P" else 0
    kind, operations = (_KINDS[plain[1]], 1) if plain[1] else ("fma", 2)
    return Counter(
        {
            f"fp_{width or 'scalar'}_{precision}": operations,
            f"{kind}_flops_{precision}": operations * max(width // bits, 1),
        }
    )
