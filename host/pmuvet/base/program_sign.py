"""How a known fault or erratum shows in generated programs (docs/programs.md)."""

import re
from typing import NamedTuple

from pmuvet.base.toml_table import Table


class ProgramSign(NamedTuple):
    breaks: tuple[str, ...] = ()
    """The promises."""
    needs: frozenset[str] = frozenset()

    @classmethod
    def read(cls, row: Table) -> "ProgramSign":
        table = row.table("program")
        table.allow(("breaks", "needs"))
        return cls(tuple(table.strings("breaks")), frozenset(table.strings("needs")))

    def is_seen_by(self, check: str) -> bool:
        found = re.fullmatch(r"program-(.*?)(?:-\d+)?", check)
        return bool(found and found[1] in self.breaks)

    def shows_in(self, group: str) -> bool:
        """A program's table is named by all that it needs."""
        return self.needs <= set(group.split(", "))
