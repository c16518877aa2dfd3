"""The kernels in which `measure` runs a snippet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.kernels.assembler import Line, assemble
from pmuvet.kernels.declarations import ARITHMETIC, QUANTITIES, Kernel, may_trap, with_counts
from pmuvet.kernels.gnu_syntax import SYNTAXES, machine_code
from pmuvet.plan.own_kernels import blob_lines

_COPIES = (4, 8)
_TURNS = 250
_TURNS_WITH_EXITS = 5
"""An emulated exit is slow, and a window has to pass between two ticks of the host's timer."""
_LARGEST = 2048
# A quoted `;` is a character, and a quote that is never closed is left for nasm to name.
_STATEMENT = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^;\n])+""")
_GNU_SIGNS = re.compile(r"\bptr\b|%[re]?[a-d]x|\b\d[fb]\b|\*\s*\||^\s*\||\.byte", re.IGNORECASE)

_FRAME = """
%include "kernel.inc"
%assign KERNEL_FLAGS 6 << 4 ; SNIPPET_AREAS in runner/measure/chase.h
%assign AREA 1 << 20
%define kernel_variables frame_saved: times 8 dq 0
%define kernel_turn frame_turn
%define kernel_epilogue mov rsp, [frame_saved]
kernel "{name}", {turns}, ""
    mov [frame_saved], rsp
    mov rax, [frame_memory]
    lea r14, [rax + AREA / 2]
    lea rdi, [r14 + AREA]
    lea rsi, [rdi + AREA]
    lea rsp, [rsi + AREA]
    lea rbp, [rsp + AREA]
    lea rbx, [rbp + AREA]
    mov r8, rbx
    mov r9, rbx
    mov r10, rbx
    xor eax, eax
    xor ecx, ecx
    xor edx, edx
{setup}
    mov [frame_saved + 8], rax
    mov [frame_saved + 16], rcx
    mov [frame_saved + 24], rdx
    mov [frame_saved + 32], r8
    mov [frame_saved + 40], r9
    mov [frame_saved + 48], rsp
    mov rsp, [frame_saved]
    pushfq
    pop qword [frame_saved + 56]
    cld
body
    push qword [frame_saved + 56]
    popfq
    mov rax, [frame_saved + 8]
    mov rcx, [frame_saved + 16]
    mov rdx, [frame_saved + 24]
    mov r8, [frame_saved + 32]
    mov r9, [frame_saved + 40]
    mov rsp, [frame_saved + 48]
    align 64
frame_turn:
{body}
end_body
    align 8
frame_memory: dq 1 << 63, 0 ; an address that faults, until the runner gives one
"""
"""Gives the pointers areas of their own, as nanoBench does, and carries over the registers that opening the
window takes. What it adds to the window is the same for any number of turns, and so drops out."""
_PLAIN_LOOP = '%include "kernel.inc"\nkernel "{name}", {turns}, ""\nbody\n{body}\nend_body'


def snippet_kernels(
    assembly: str, setup: str, slow_exits: bool = False, syntax: str = "nasm"
) -> tuple[list[str], dict[int, Kernel], dict[str, int]]:
    """The plan's lines that carry them; each by its number of copies; and what one run does, if known."""
    from pmuvet.kernels.counting import count_turn  # iced-x86 is slow to load.

    code, set_up = _lines(assembly, syntax, "the snippet"), _lines(setup, syntax, "--setup")
    once = _kernel("once", code)
    empty = _kernel("empty", [])
    body = _own_bytes(code)
    size = len(body)
    if not body:
        raise UsageError("the snippet has no instruction")
    if size > _LARGEST:
        raise UsageError(f"the snippet takes {size:,} bytes; the limit is {_LARGEST:,}")
    # The copies are of its bytes, so that its labels need not differ.
    copy = f"db {','.join(map(str, body))}"
    turns = _TURNS_WITH_EXITS if slow_exits and may_trap(body) else _TURNS
    kernels = {
        copies: _kernel(
            f"_measure-{copies}",
            [Line(f"times {copies} {copy}", "the snippet")],
            _FRAME,
            set_up,
            turns,
        )
        for copies in _COPIES
    }
    whole, loop = (count_turn(each, (*QUANTITIES, *ARITHMETIC)).known for each in (once, empty))
    one_run = {name: count - loop[name] for name, count in whole.items()}
    for copies, kernel in kernels.items():
        instructions = copies * one_run.get("instructions", size)
        # As an experiment's kernel it needs a name without the underscore, and its count.
        head = f'kernel "measure-{copies}", {turns}, ""\n    counts instructions, {instructions}'
        source = kernel.source.replace(f'kernel "{kernel.name}", {turns}, ""', head)
        kernels[copies] = replace(with_counts(kernel, {"instructions": instructions + 2}), source=source)
    return blob_lines(kernels.values()), kernels, one_run


def _lines(text: str, syntax: str, origin: str) -> list[Line]:
    """In nasm's syntax."""
    from pmuvet.kernels.counting import misuse  # iced-x86 is slow to load.

    if not text.strip():
        return []
    if syntax in SYNTAXES:
        code = machine_code(text, syntax, origin)
        lines = [Line(f"db {','.join(map(str, code))}", origin)] if code else []
    else:
        lines = _statements(text, origin)
        try:
            code = _own_bytes(lines)
        except UsageError as error:
            if _GNU_SIGNS.search(text):
                raise UsageError(
                    f"{error}; for GNU's or nanoBench's syntax, give --syntax intel or att"
                ) from None
            raise
    if reason := misuse(code):
        raise UsageError(f"{origin}: {reason}")
    return lines


def _own_bytes(code: list[Line]) -> bytes:
    marked = _kernel("marked", [*code, Line("db 'pmuvet-end'", "the snippet")])
    return marked.blob[marked.body : marked.blob.rindex(b"pmuvet-end")]


def _statements(text: str, origin: str) -> list[Line]:
    statements = filter(None, map(str.strip, _STATEMENT.findall(text)))
    return [Line(statement, f"{origin}, at `{statement}`") for statement in statements]


def _kernel(
    name: str, body: Sequence[Line], frame: str = _PLAIN_LOOP, setup: Sequence[Line] = (), turns: int = _TURNS
) -> Kernel:
    parts = {"{setup}": setup, "{body}": body}
    lines: list[Line] = []
    for text in frame.splitlines():
        lines += parts[text] if text in parts else [Line(text.format(name=name, turns=turns), "the snippet")]
    return assemble(lines, Path(), "the snippet")
