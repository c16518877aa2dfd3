"""What a log says of the generated programs that ran before it (docs/formats.md)."""

import re
from typing import NamedTuple

from pmuvet.log.model import Boot, Problem

_FEW_STRAYS, _MOST_STRAYS = 2, 0.001
"""So many programs, or such a share of them, may deviate once by chance."""


class Programs(NamedTuple):
    asked: int
    seed: int
    ran: int
    deviated: int
    exercised: dict[str, int]
    """How often each promise was put to the test."""


def programs_of(boot: Boot) -> Programs | None:
    numbers = [boot.begin.get(key, "") for key in ("programs", "seed", "ran", "deviated")]
    if not all(re.fullmatch(r"[0-9]{1,20}", each) for each in numbers):
        return None
    asked, seed, ran, deviated = map(int, numbers)
    exercised = re.findall(r"([a-z-]+):([0-9]{1,20})", boot.begin.get("exercised", ""))
    return Programs(asked, seed, ran, deviated, {name: int(times) for name, times in exercised})


def unaccounted_programs(boot: Boot) -> list[Problem]:
    """For a log in which no promise is violated: a search with many deviations does not clear the chip."""
    programs = programs_of(boot)
    if not programs or programs.deviated <= max(_FEW_STRAYS, programs.ran * _MOST_STRAYS):
        return []
    text = f"{programs.deviated:,} programs deviated, but none does when it is run alone"
    return [Problem(None, f"{text}; one may leave a register stuck, which fails those after it")]
