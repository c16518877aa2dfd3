"""The code that a trial ran. The source of a kernel that is not shipped is made from the log."""

from dataclasses import replace
from typing import NamedTuple

from pmuvet.judge.model import JudgedTrial
from pmuvet.kernels.declarations import Kernel, shipped_kernels, special_kernels
from pmuvet.kernels.quantities import value_of

_SNIPPET_ROOM = 64
"""MAX_SNIPPET_SIZE in runner/plan/scan.h."""
_NOP = b"\x90"


class OwnCode(NamedTuple):
    source: str
    """A whole .asm file."""
    turns: int | None = None
    per_turn: int | None = None
    """What the trial's event should count. Both are given only where the trial's own do not hold."""


def shipped_kernel(name: str) -> Kernel | None:
    return shipped_kernels().get(name) or special_kernels().get(name)


def own_code(trial: JudgedTrial) -> OwnCode | None:
    """None for a shipped kernel, and for one that was too long for the log."""
    item = trial.trial.item
    if item and item.form:
        return OwnCode(_form(item.name, item.form))
    if item and item.source:
        loop = shipped_kernels()["loop"].per_turn
        turn = {name: item.copies * count + loop.get(name, 0) for name, count in item.declared.items()}
        return OwnCode(item.source, item.turns // item.copies, value_of(trial.group.fields["counts"], turn))
    source = trial.group.fields.get("code")
    return OwnCode(source) if source else None


def _form(digits: str, text: str) -> str:
    """The frame of `survey --opcodes`, with one form and its helpers in it."""
    from pmuvet.kernels.counting import count_turn  # iced-x86 is slow to load.
    from pmuvet.kernels.disassembly import instructions_in, listing

    frame, code = shipped_kernels()["snippet"], bytes.fromhex(digits)
    blob = (
        frame.blob[: frame.body] + code.ljust(_SNIPPET_ROOM, _NOP) + frame.blob[frame.body + _SNIPPET_ROOM :]
    )
    body = [f"    db {', '.join(map(hex, own))} ; {words}" for own, words in instructions_in(code)]
    counts = [] if count_turn(replace(frame, blob=blob)).known else [f"    counts instructions, {len(body)}"]
    about = "".join(char for char in text if char.isascii() and char.isprintable() and char != '"')
    head = ['%include "kernel.inc"', f'kernel "form-{digits[-18:]}", {frame.turns}, "{about[:79]}"']
    return "\n".join([*head, *counts, *listing(frame).set_up, "body", *body, "end_body"])
