"""The numbers of one item of a trial's `tries`, for each kind of measurement (docs/formats.md)."""

from collections.abc import Callable

Numbers = tuple[int, ...]
_OF_OVERFLOWS = 4


def _count(numbers: Numbers) -> Numbers:
    if len(numbers) % 2:
        raise ValueError("a count is made of SHORT/LONG pairs")
    return numbers


def _script(numbers: Numbers) -> Numbers:
    if len(numbers) != (3 if numbers[0] else 1):
        raise ValueError("a script gives 0, or LINE/OBSERVED/EXPECTED")
    return numbers


def _overflows(numbers: Numbers) -> Numbers:
    """The log leaves off the zeros at the end."""
    return (*numbers, *(0,) * _OF_OVERFLOWS)[:_OF_OVERFLOWS]


SHAPES: dict[str, Callable[[Numbers], Numbers]] = {
    "count": _count,
    "script": _script,
    **dict.fromkeys(("overflow", "sample", "pebs"), _overflows),
}


def parse_outcome(measure: str, text: str) -> Numbers:
    """Raises ValueError."""
    return SHAPES[measure](tuple(map(int, text.split("/"))))
