"""Tells this run's boots from stale ones, by their `begin` records."""

import secrets
import zlib
from dataclasses import dataclass, field

from pmuvet.fields import parse_fields
from pmuvet.log.model import Fields


@dataclass(frozen=True)
class Identity:
    plan: str
    build: str | None = None
    """None if the host wrote the stick itself."""
    any_plan: bool = False
    run: str = field(default_factory=lambda: secrets.token_hex(8))

    def objection(self, begin: Fields, two_way: bool) -> str | None:
        """Why the boot is not this run's."""
        if begin.get("run", self.run) != self.run:
            return f"it belongs to run {begin['run']}, not {self.run}"
        if "run" in begin and begin.get("plan", "").zfill(8) != f"{zlib.crc32(self.plan.encode()):08x}":
            return f"its plan {begin.get('plan')} is not the one that was sent"
        if self.any_plan:
            return None
        if difference := self.difference(begin):
            return f"{difference}; write the stick again, or give --any-plan"
        if two_way and "run" not in begin:
            return "it did not take this run's ID"
        return None

    def difference(self, begin: Fields) -> str | None:
        """How the stick differs from the one that `pmuvet image` would write."""
        if self.build is not None and begin.get("build") != self.build:
            return f"the stick's firmware is build {begin.get('build')}, not {self.build}"
        wanted = parse_fields(self.plan.partition("\n")[0]).get("id")
        if begin.get("id") != wanted:
            return f"the stick's own plan is {begin.get('id')}, not {wanted}"
        return None
