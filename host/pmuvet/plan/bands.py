"""An experiment's `expect`, where that is not one whole number: a fraction, a band or a ratio."""

import math
from typing import NamedTuple

from pmuvet.base.toml_table import Table

TSC = "tsc"
_TSC_SLACK = 0.125
"""The TSC is read outside the window."""
_LARGEST = 1 << 28


class Band(NamedTuple):
    least: float
    most: float
    per: str = ""
    """An event, or the TSC. By default the numbers are for each turn."""

    def __str__(self) -> str:
        return f"{self.least!r}:{self.most!r}"


def read_band(table: Table) -> Band:
    if table.values["expect"] == TSC:
        return Band(1 - _TSC_SLACK, 1 + _TSC_SLACK, TSC)
    if not isinstance(table.values["expect"], dict):
        return Band(_number(table, "expect"), _number(table, "expect"))
    band = table.table("expect")
    band.allow(("least", "most", "per"))
    least, most = _number(band, "least"), _number(band, "most")
    if least > most:
        raise band.error("least", f"{least:g} is above most, {most:g}")
    return Band(least, most, band.get("per", str, "").strip())


def _number(table: Table, key: str) -> float:
    if key not in table:
        raise table.error(key, "is missing; write expect = { least = 0.9, most = 1.1 }")
    value = table.values[key]
    if type(value) not in (int, float) or not math.isfinite(value) or not 0 <= value <= _LARGEST:
        raise table.error(key, f"{value!r} is not a number from 0 to {_LARGEST}")
    return float(value)
