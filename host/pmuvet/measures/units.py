"""Numbers with their units, for the sentences that say how a try deviates."""

from collections.abc import Iterable
from typing import NamedTuple


class Unit(NamedTuple):
    one: str
    many: str

    def of(self, values: Iterable[int]) -> str:
        """Such as `1 load`, or `998 to 1,002 loads`."""
        text = amount(values)
        return f"{text} {self.one if text == '1' else self.many}"


EVENTS = Unit("event", "events")
_BY_QUANTITY = {
    "instructions": Unit("instruction", "instructions"),
    "branches": Unit("branch", "branches"),
    "conditional": Unit("conditional branch", "conditional branches"),
    "taken": Unit("taken branch", "taken branches"),
    "not_taken": Unit("not-taken branch", "not-taken branches"),
    "calls": Unit("call", "calls"),
    "returns": Unit("return", "returns"),
    "far": Unit("far branch", "far branches"),
    "loads": Unit("load", "loads"),
    "stores": Unit("store", "stores"),
    "locked": Unit("locked operation", "locked operations"),
    "x87": Unit("x87 instruction", "x87 instructions"),
}


def unit_of(quantity: str) -> Unit:
    return _BY_QUANTITY.get(quantity, EVENTS)


def amount(values: Iterable[int]) -> str:
    low, *rest = sorted(set(values))
    return f"{low:,} to {rest[-1]:,}" if rest else f"{low:,}"


def were(values: Iterable[int]) -> str:
    return "was" if set(values) == {1} else "were"


def where_expected(values: Iterable[int], bound: str = "") -> str:
    """`bound` is such as `at least`."""
    own = set(values)
    return f"where {f'{bound} {amount(own)}'.lstrip()} {were(own)} expected"
