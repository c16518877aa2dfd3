"""Finds the codes that Linux's x86 drivers give to perf's cache events, such as L1-dcache-loads."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from pmuvet.processors.aliases import cache_event
from pmuvet.processors.event_lists import ListedEvent

_CACHES = {
    "L1D": "L1-dcache",
    "L1I": "L1-icache",
    "LL": "LLC",
    "DTLB": "dTLB",
    "ITLB": "iTLB",
    "BPU": "branch",
    "NODE": "node",
}
_OPERATIONS = {"OP_READ": "load", "OP_WRITE": "store", "OP_PREFETCH": "prefetch"}
_OPERATORS = {ast.LShift: int.__lshift__, ast.BitOr: int.__or__, ast.BitAnd: int.__and__}
_INDEX = r"\[\s*C\(\s*(\w+)\s*\)\s*\]"
_KIND = "hw_cache_(event_ids|extra_regs)"

Cells = dict[tuple[str, str, str], int]
"""By cache, operation and result. A code of 0 or -1 means that there is no such event."""


class _Driver:
    def __init__(self, path: Path) -> None:
        self.text = re.sub(r"/\*.*?\*/|\\\n", " ", path.read_text(), flags=re.DOTALL)
        self._macros = dict(re.findall(r"^#define (\w+)\s+(.*)", self.text, re.MULTILINE))

    def number(self, expression: str) -> int:
        return self._evaluate(
            ast.parse(re.sub(r"\s|(?<=[0-9a-fA-F])ULL\b", "", expression), mode="eval").body
        )

    def _evaluate(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(int(value)):
                return value
            case ast.Name(macro):
                return self.number(self._macros[macro])
            case ast.UnaryOp(ast.USub(), operand):
                return -self._evaluate(operand)
            case ast.Call(ast.Name("BIT" | "BIT_ULL"), [bit]):
                return 1 << self._evaluate(bit)
            case ast.UnaryOp(ast.Invert(), operand):
                return ~self._evaluate(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._evaluate(left), self._evaluate(right))
        raise ValueError(f"cannot evaluate {ast.unparse(node)}")

    def table(self, name: str) -> Cells:
        body = re.search(rf"u64 {name}\b[^=]*=(.*?)\n\}};", self.text, re.DOTALL)
        assert body, name
        cells, cache, operation = {}, "", ""
        for index, value in re.findall(rf"{_INDEX}\s*=\s*(\{{|[^,}}]+)", body[1]):
            if index in _CACHES:
                cache = index
            elif index in _OPERATIONS:
                operation = index
            else:
                cells[cache, operation, index] = self.number(value)
        return cells

    def chosen(self, code: str) -> dict[str, Cells]:
        """The tables that one model's code copies, with the cells that it then changes."""
        copies = re.findall(rf"memcpy\([^;]*?{_KIND}\)?,\s*(\w+),", code)
        tables = {kind: self.table(name) for kind, name in copies}
        for kind, *cell, value in re.findall(rf"{_KIND}\)?{_INDEX * 3}\s*=([^;]+);", code):
            if kind in tables:
                tables[kind][cell[0], cell[1], cell[2]] = self.number(value)
        return tables


def _tables(tree: Path) -> Iterator[tuple[str, dict[str, Cells]]]:
    """Each under the name of its first model in Intel's driver, or of the function that sets it."""
    intel = _Driver(tree / "arch/x86/events/intel/core.c")
    start = intel.text.index("case INTEL_CORE_YONAH:")
    for name, code in re.findall(r"void intel_pmu_init_(\w+)\([^)]*\)\s*\{(.*?)\n\}", intel.text, re.DOTALL):
        yield name, intel.chosen(code)
    for name, code in re.findall(
        r"case INTEL_(\w+):(.*?)\n\t\t(?:break|fallthrough);", intel.text[start:], re.DOTALL
    ):
        yield name.lower(), intel.chosen(code)
    amd = _Driver(tree / "arch/x86/events/amd/core.c")
    for suffix in "", "_f17h":
        yield f"amd{suffix}", {"event_ids": amd.table(f"amd_hw_cache_event_ids{suffix}")}


def cache_events(tree: Path) -> Iterator[ListedEvent]:
    for key, tables in _tables(tree):
        for (cache, operation, result), code in tables.get("event_ids", {}).items():
            if code > 0:
                name = cache_event(_CACHES[cache], _OPERATIONS[operation], result == "RESULT_MISS")
                second = tables.get("extra_regs", {}).get((cache, operation, result), 0)
                yield ListedEvent(f"{key}.{name}", (code & 0xFF,), (code >> 8,), msr_value=second)
