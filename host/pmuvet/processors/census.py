"""The published errata, checked or not (census.toml)."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

from pmuvet.processors.catalogue import select

CHECKS = Path(__file__).parents[1] / "checks"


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
    """Those of census.toml, and then those that only a check names."""
    census = tomllib.loads(Path(__file__).with_name("census.toml").read_text())
    files = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(CHECKS.glob("*.toml")))
    checks = [file for file in files if file.get("kind") == "erratum"]
    check_of = {name: check["id"] for check in checks for name in (check["id"], *check.get("aliases", []))}
    listed = {check_of.get(name) for name in census["errata"]}
    rows = census["errata"] | {
        check["id"]: {"cpus": check["cpus"], "also": " ".join(check.get("aliases", []))}
        for check in checks
        if check["id"] not in listed
    }
    return [
        Published(
            name,
            row.get("also", "").split(),
            frozenset().union(*map(select, [row["cpus"]] if isinstance(row["cpus"], str) else row["cpus"])),
            check_of.get(name),
            None if name in check_of else census["reasons"][row.get("why", "unwritten")],
            frozenset(int(code, 16) for code in row.get("events", "").split()),
            row.get("rule"),
        )
        for name, row in rows.items()
    ]


def unchecked_errata(processor: str) -> list[Published]:
    return [each for each in published_errata() if processor in each.processors and not each.check]
