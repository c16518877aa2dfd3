"""Disassembles a kernel into nasm's syntax."""

from collections.abc import Iterator

import iced_x86 as iced

from pmuvet.kernels import Kernel

_OPENING_WRITE = 2
"""Its length; it lies just before the body."""
_RET = 0xC3


def listing(kernel: Kernel) -> Iterator[str]:
    """The set-up code, the window, and whatever code those call or jump to directly."""
    formatter = iced.Formatter(iced.FormatterSyntax.NASM)
    formatter.hex_prefix, formatter.hex_suffix, formatter.uppercase_hex = "0x", "", False
    formatter.space_after_operand_separator, formatter.show_branch_size = True, False
    code = _reachable(kernel)
    labels = {
        each.near_branch_target: f"at_{each.near_branch_target:x}" for each in code if _has_target(each)
    }
    labels |= {kernel.setup: "set_up", kernel.body - _OPENING_WRITE: "open", kernel.body: "turn"}
    for each in code:
        if each.ip in labels:
            yield f"{labels[each.ip]}:"
        if _has_target(each):
            yield f"    {formatter.format_mnemonic(each)} {labels[each.near_branch_target]}"
        else:
            yield f"    {formatter.format(each)}"


def _has_target(instruction: iced.Instruction) -> bool:
    return bool(instruction.op_count) and instruction.op_kind(0) == iced.OpKind.NEAR_BRANCH64


def _reachable(kernel: Kernel) -> list[iced.Instruction]:
    found: dict[int, iced.Instruction] = {}
    starts = [kernel.body - _OPENING_WRITE, *[kernel.setup] * (kernel.blob[kernel.setup] != _RET)]
    decoder = iced.Decoder(64, kernel.blob)
    while starts:
        at = starts.pop()
        if at in found or not 0 <= at < len(kernel.blob):
            continue
        decoder.position = decoder.ip = at
        found[at] = instruction = decoder.decode()
        ends = instruction.flow_control in (iced.FlowControl.RETURN, iced.FlowControl.UNCONDITIONAL_BRANCH)
        if not ends or kernel.body <= at < kernel.close:
            starts.append(instruction.next_ip)
        if _has_target(instruction):
            starts.append(instruction.near_branch_target)
    return [found[at] for at in sorted(found)]
