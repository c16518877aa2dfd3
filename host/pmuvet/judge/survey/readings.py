"""What a scan's record says of its kernels, and an event's record of why it has no counts."""

import re
from collections.abc import Mapping

from pmuvet.judge.skips import why_needed
from pmuvet.judge.surveyed import Reading
from pmuvet.kernels import FURTHER_QUANTITIES, MEMORY_QUANTITIES, QUANTITIES
from pmuvet.log.scans import Cell

_REFUSALS = {
    "msr": "The processor refused its value with an exception.",
    "counter": "No counter that may count it is free.",
    "reset": "The machine hung or reset while it was being counted.",
}
_VECTORS = {"!6": "the processor lacks it (#UD)", "!13": "it raised #GP", "!timeout": "it did not end"}


def parse_declaration(text: str) -> dict[str, str]:
    return dict(item.split(":") for item in text.split(",") if item)


def readings_of(scan: Mapping[str, str], cells: list[Cell]) -> list[Reading]:
    readings = []
    for kernel, text, cell in zip(
        scan["kernels"].split(","), scan["declared"].split(";"), cells, strict=True
    ):
        given = parse_declaration(text)
        left_open = MEMORY_QUANTITIES if "microcoded" in given else frozenset()
        counts = {
            name: int(given.get(name, 0))
            for name in (*QUANTITIES, *FURTHER_QUANTITIES)
            if name not in left_open
        }
        ranges = {name: value.split("..") for name, value in given.items() if ".." in value}
        bands = {name: (float(least), float(most)) for name, (least, most) in ranges.items()}
        readings.append(Reading(kernel, int(given["turns"]), counts, bands, cell))
    return readings


def value_of(quantity: str, declared: Mapping[str, int]) -> int | None:
    """Of a sum such as `conditional-not_taken`. None if one of its terms is not known."""
    terms = re.findall(r"(-?)(\w+)", quantity)
    if any(name not in declared for _, name in terms):
        return None
    return sum(-declared[name] if minus else declared[name] for minus, name in terms)


def refusal(skip: str) -> str:
    return _REFUSALS.get(skip) or why_needed(skip)


def trouble(cell: Cell) -> str:
    if cell.trouble.startswith("!"):
        return _VECTORS.get(cell.trouble, f"it raised exception {cell.trouble[1:]}")
    return "this runner cannot run it" if cell.trouble == "." else "too few of its tries were valid"


def tidy(number: float) -> float:
    """A whole number is an int, in JSON too."""
    return int(number) if number == int(number) else round(number, 4)
