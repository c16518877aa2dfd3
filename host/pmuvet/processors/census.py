"""The published errata, checked or not (census.toml)."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

from pmuvet.processors.catalogue import select


class Published(NamedTuple):
    id: str
    aliases: list[str]
    processors: frozenset[str]
    check: str | None
    why: str | None
    """The reason that it has no check."""
    events: frozenset[int]
    """Event selects, without their unit masks."""
    rule: str | None


@functools.cache
def published_errata() -> list[Published]:
    census = tomllib.loads(Path(__file__).with_name("census.toml").read_text())
    return [
        Published(
            name,
            row.get("also", "").split(),
            frozenset().union(*map(select, row["cpus"])),
            row.get("check"),
            None if "check" in row else census["reasons"][row["why"]],
            frozenset(int(code, 16) for code in row.get("events", "").split()),
            row.get("rule"),
        )
        for name, row in census["errata"].items()
    ]


def unchecked_errata(processor: str) -> list[Published]:
    return [each for each in published_errata() if processor in each.processors and not each.check]
