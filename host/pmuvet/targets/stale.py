"""Tells this run's boots from stale ones, by their `begin` records and their dates."""

import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pmuvet.base.fields import parse_fields
from pmuvet.log.model import Boot, Fields

# A board's clock may keep the time of any zone, from UTC-12 to UTC+14, and be an hour off that.
_MOST_BEHIND = timedelta(hours=13)
_MOST_AHEAD = timedelta(hours=15)


@dataclass(frozen=True)
class Identity:
    plan: str
    build: str | None = None
    """None if the host wrote the stick itself."""
    any_plan: bool = False
    wrong_clock: bool = False
    run: str = field(default_factory=lambda: secrets.token_hex(8))

    def why_stale(self, begin: Fields, two_way: bool) -> str | None:
        """Why the boot is not this run's."""
        if begin.get("run", self.run) != self.run:
            return f"it belongs to run {begin['run']}, not {self.run}"
        if "run" in begin and begin.get("plan", "").zfill(8) != f"{zlib.crc32(self.plan.encode()):08x}":
            return f"its plan {begin.get('plan')} is not the one that was sent"
        if self.any_plan:
            return None
        if difference := self.difference(begin):
            remedy = "it again with `pmuvet image --format linux`" if _is_linux(begin) else "the stick again"
            return f"{difference}; write {remedy}, or give --any-plan"
        if two_way and self.run and "run" not in begin:
            return "it did not take this run's ID"
        return None

    def why_misdated(self, begin: Fields, machine: Fields) -> str | None:
        """Why the boot is not of today. One that has this run's ID, or that the host made, needs no date."""
        if self.wrong_clock or self.build is None or "run" in begin or "date" not in machine:
            return None
        now = datetime.now(UTC)
        with suppress(ValueError):  # A clock with a flat battery can give a day that does not exist.
            if (
                -_MOST_BEHIND
                <= datetime.fromisoformat(machine["date"]).replace(tzinfo=UTC) - now
                <= _MOST_AHEAD
            ):
                return None
        return (
            f"it is dated {machine['date'].replace('T', ' ')}, and today is {now:%Y-%m-%d}; if the machine's"
            " clock is wrong, give --wrong-clock, or judge the saved log with `pmuvet report`"
        )

    def difference(self, begin: Fields) -> str | None:
        """How the stick, or the Linux runner, differs from the one that `pmuvet image` would write."""
        program, owner = ("runner", "runner") if _is_linux(begin) else ("stick's firmware", "stick")
        if self.build is not None and begin.get("build") != self.build:
            return f"the {program} is build {begin.get('build')}, not {self.build}"
        wanted = parse_fields(self.plan.partition("\n")[0]).get("id")
        if begin.get("id") != wanted:
            return f"the {owner}'s own plan is {begin.get('id')}, not {wanted}"
        return None


def _is_linux(begin: Fields) -> bool:
    return Boot(None, begin).runner == "linux"
