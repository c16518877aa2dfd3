"""The workarounds in Linux's core PMU drivers, and the checks that bear on each."""

import functools
from pathlib import Path
from typing import NamedTuple

from pmuvet.base.toml_table import Table


class Workaround(NamedTuple):
    """workarounds.toml describes the fields."""

    name: str
    does: str
    cpus: list[str]
    checks: list[str]
    late: bool
    untested: str


@functools.cache
def linux_workarounds() -> list[Workaround]:
    file = Table.read(Path(__file__).with_name("workarounds.toml"))
    return [_workaround(name, file.table(name)) for name in file.values]


def _workaround(name: str, row: Table) -> Workaround:
    row.allow(Workaround._fields[1:])
    cpus, checks = row.strings("cpus"), row.strings("checks")
    return Workaround(
        name, row.get("does", str), cpus, checks, row.get("late", bool, False), row.get("untested", str, "")
    )
