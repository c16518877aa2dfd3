"""The kernels that an experiment brings along, and the plan's lines that carry them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pmuvet.base.errors import UsageError
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.text_files import read_text
from pmuvet.base.toml_table import Table
from pmuvet.kernels.assembler import Line, assemble, numbered
from pmuvet.kernels.declarations import (
    MEMORY_QUANTITIES,
    QUANTITIES,
    Kernel,
    shipped_kernels,
    special_kernels,
    with_counts,
)

if TYPE_CHECKING:
    from pmuvet.kernels.counting import Counts

_KEYS = ("counts", "turns", "setup", "privileged", "body", "file", "after")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,22}", re.ASCII)
_BAD_NAME = "a kernel's name is up to 23 letters, digits, dots and dashes"
_DEFAULT_TURNS = 1000
_TURNS = range(1, 1 << 31)
_PER_TURN = range((1 << 28) + 1)
_LARGEST = 32 << 10
_ROOM = 1 << 20
_ALIGNMENT = 64
_DIGITS_A_LINE = 1900


def own_kernels(file: Table, trials: Sequence[Table]) -> dict[str, Kernel]:
    """By the word that the file uses: a `[kernel.NAME]` table's name, or a path that ends in .asm."""
    if isinstance(file.values.get("kernel"), str | list):
        raise file.error("kernel", "is for [kernel.NAME] tables; did you mean 'kernels'?")
    mistakes = MistakeList()
    kernels = {}
    tables = file.table("kernel")
    for name in tables.values:
        with mistakes.catching():
            kernels[name] = _from_table(tables, name)
    paths = {
        item: (table, key)
        for table in trials
        for key in ("kernels", "sibling_kernel")
        for item in table.items(key)
        if isinstance(item, str) and item.lower().endswith(".asm")
    }
    for item, (table, key) in paths.items():
        with mistakes.catching():
            lines = _read(table, key, item)
            path = table.path.parent / item.replace("\\", "/")
            kernels[item] = _checked(assemble(lines, path.parent, str(path)), str(path))
    mistakes.raise_any()
    return kernels


def kernel_lines(kernels: Iterable[tuple[Table, Kernel]]) -> list[str]:
    """Takes each kernel with the file that brought it."""
    by_name: dict[str, tuple[Table, Kernel]] = {}
    for file, kernel in kernels:
        other, first = by_name.setdefault(kernel.name, (file, kernel))
        if first.blob != kernel.blob:
            raise UsageError(f"{file.path}: {other.path} has another kernel called {kernel.name}; rename one")
    return blob_lines(kernel for _, kernel in by_name.values())


def blob_lines(kernels: Iterable[Kernel]) -> list[str]:
    blobs = b"".join(kernel.blob + bytes(-len(kernel.blob) % _ALIGNMENT) for kernel in kernels)
    if len(blobs) > _ROOM:
        raise UsageError(f"the experiments' kernels take {len(blobs):,} bytes; the limit is {_ROOM:,}")
    digits = blobs.hex()
    return [f"kernel hex={digits[at : at + _DIGITS_A_LINE]}" for at in range(0, len(digits), _DIGITS_A_LINE)]


def _read(table: Table, key: str, name: str) -> list[Line]:
    path = table.path.parent / name.replace("\\", "/")
    try:
        return numbered(read_text(path, errors="replace"), path)
    except UsageError as error:
        raise table.error(key, error) from error


def _from_table(tables: Table, name: str) -> Kernel:
    if not _NAME.fullmatch(name):
        raise tables.error(name, _BAD_NAME)
    table, origin = tables.table(name), f"{tables.place(name)} {name}"
    table.allow(_KEYS)
    if ("body" in table) == ("file" in table):
        raise tables.error(name, "give either body or file")
    counts = table.table("counts")
    counts.allow(QUANTITIES)

    def macros(*texts: str) -> list[Line]:
        return [Line(text, origin) for text in texts]

    def code(key: str) -> list[Line]:
        return numbered(table.get(key, str, ""), table.path, table.line(key) or 1)

    lines = [
        *macros(
            '%include "kernel.inc"', f'kernel "{name}", {table.number("turns", _TURNS, _DEFAULT_TURNS)}, ""'
        ),
        *macros(*(f"counts {key}, {counts.number(key, _PER_TURN)}" for key in counts.values)),
        *macros("privileged" if table.get("privileged", bool, False) else ""),
        *code("setup"),
        *macros("body"),
        *(code("body") if "body" in table else _read(table, "file", table.get("file", str))),
        *macros("end_body"),
        *code("after"),
    ]
    return _checked(assemble(lines, table.path.parent, origin), origin)


def work_out(kernel: Kernel) -> "Counts":
    from pmuvet.kernels.counting import count_turn  # iced-x86 is slow to load.

    return count_turn(kernel)


def _completed(kernel: Kernel, origin: str) -> Kernel:
    """Adds the counts that its code decides, and refuses a declaration that differs from them."""
    known, obstacle = work_out(kernel)
    if not known and "instructions" not in kernel.declared:
        raise UsageError(
            f"{origin}: its counts cannot be worked out, because {obstacle}; "
            "give the body's instructions, as in counts = { instructions = 3 }"
        )
    known = {
        name: count for name, count in known.items() if not (kernel.microcoded and name in MEMORY_QUANTITIES)
    }
    for name in filter(known.__contains__, kernel.declared):
        if excess := kernel.per_turn.get(name, 0) - known[name]:
            difference = f"{abs(excess)} {'more' if excess > 0 else 'fewer'} {name}"
            raise UsageError(
                f"{origin}: counts gives {difference} than the body has; "
                "correct it or leave it out, and use `expect` for an event that should count something else"
            )
    declared = tuple(dict.fromkeys([*kernel.declared, *known]))
    return replace(with_counts(kernel, kernel.per_turn | known), declared=declared)


def _checked(kernel: Kernel, origin: str) -> Kernel:
    faults = {
        _BAD_NAME: not _NAME.fullmatch(kernel.name),
        f"it takes {len(kernel.blob):,} bytes; the limit is {_LARGEST:,}": len(kernel.blob) > _LARGEST,
        f"its turns are not in 1..{_TURNS[-1]}": kernel.turns not in _TURNS,
        f"a count is not in 0..{_PER_TURN[-1]}": any(n not in _PER_TURN for n in kernel.per_turn.values()),
    }
    for cause, applies in faults.items():
        if applies:
            raise UsageError(f"{origin}: {cause}")
    kernel = _completed(kernel, origin)
    if kernel.name not in shipped_kernels() | special_kernels():
        return kernel
    # A later release may ship a kernel of any name, and a user's cannot start with an underscore.
    name = kernel.name.encode()
    return replace(kernel, name=f"_{kernel.name}", blob=kernel.blob.replace(name + b"\0", b"_" + name, 1))
