"""Disassembles a kernel into nasm's syntax."""

from collections.abc import Iterator
from typing import NamedTuple

import iced_x86 as iced

from pmuvet.kernels.declarations import Kernel

_RET = 0xC3


class Listing(NamedTuple):
    """Without the code that opens and closes the window."""

    set_up: list[str]
    loop: list[str]
    subroutines: list[str]
    """Whatever the others call or jump to directly."""


def listing(kernel: Kernel) -> Listing:
    formatter, code = _formatter(), _reachable(kernel)
    labels = {
        each.near_branch_target: f"at_{each.near_branch_target:x}" for each in code if _has_target(each)
    }
    labels[kernel.body] = "turn"
    loop_end = max(each.next_ip for each in code if each.ip < kernel.close and _has_target(each))
    # The closing WRMSR has two bytes, and a RET follows it.
    frame = range(loop_end, kernel.close + 3)
    parts = Listing([], [], [])
    for each in (each for each in code if each.ip not in frame):
        part = (
            parts.set_up if each.ip < kernel.body else parts.loop if each.ip < loop_end else parts.subroutines
        )
        if each.ip in labels:
            part.append(f"{labels[each.ip]}:")
        if _has_target(each):
            part.append(f"    {formatter.format_mnemonic(each)} {labels[each.near_branch_target]}")
        else:
            part.append(f"    {formatter.format(each)}")
    if parts.set_up[-1:] == ["    ret"]:
        parts.set_up.pop()
    return parts


def instructions_in(code: bytes) -> Iterator[tuple[bytes, str]]:
    """The bytes and the text of each."""
    formatter = _formatter()
    return ((code[each.ip : each.next_ip], formatter.format(each)) for each in iced.Decoder(64, code))


def _formatter() -> iced.Formatter:
    formatter = iced.Formatter(iced.FormatterSyntax.NASM)
    formatter.hex_prefix, formatter.hex_suffix, formatter.uppercase_hex = "0x", "", False
    formatter.space_after_operand_separator, formatter.show_branch_size = True, False
    return formatter


def _has_target(instruction: iced.Instruction) -> bool:
    return bool(instruction.op_count) and instruction.op_kind(0) == iced.OpKind.NEAR_BRANCH64


def _reachable(kernel: Kernel) -> list[iced.Instruction]:
    found: dict[int, iced.Instruction] = {}
    starts = [kernel.body] if kernel.blob[kernel.setup] == _RET else [kernel.body, kernel.setup]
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
