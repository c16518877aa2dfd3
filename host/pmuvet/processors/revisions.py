"""Which steppings and microcode revisions of a processor have a fault."""

from collections.abc import Sequence
from typing import NamedTuple

from pmuvet.base.fields import format_numbers, parse_number, parse_range
from pmuvet.base.toml_table import Table


class Revisions(NamedTuple):
    """An item of a check's `affects`. An empty field allows every value."""

    models: Sequence[int]
    steppings: Sequence[int]
    microcode_below: int

    def include(self, model: int, stepping: int, microcode: int) -> bool:
        """`microcode` is 0 if it is not known."""
        return (
            (not self.models or model in self.models)
            and (not self.steppings or stepping in self.steppings)
            and (not self.microcode_below or microcode < self.microcode_below)
        )


def affects(revisions: Sequence[Revisions], model: int, stepping: int, microcode: int = 0) -> bool:
    return not revisions or any(each.include(model, stepping, microcode) for each in revisions)


def read_revisions(file: Table) -> list[Revisions]:
    found = []
    for table in file.tables("affects"):
        table.allow(("models", "steppings", "microcode_below"))
        below = table.number("microcode_below", range(1, 1 << 32)) if "microcode_below" in table else 0
        found.append(
            Revisions(table.numbers("models", range(256)), table.numbers("steppings", range(16)), below)
        )
    return found


def format_revisions(revisions: Sequence[Revisions]) -> str:
    """As the plan and the log have them."""
    return ";".join(
        f"{format_numbers(each.models)}/{format_numbers(each.steppings)}/{each.microcode_below:#x}"
        for each in revisions
    )


def parse_revisions(text: str) -> list[Revisions]:
    """Raises `ValueError`."""

    def numbers(items: str) -> list[int]:
        spans = [parse_range(item) for item in items.split(",") if item]
        return [number for number in range(256) if any(number in span for span in spans)]

    triples = (item.split("/") for item in text.split(";") if item)
    return [
        Revisions(numbers(models), numbers(steppings), parse_number(below))
        for models, steppings, below in triples
    ]
