"""What a log says of the generated programs that ran before it (docs/formats.md)."""

import re
from typing import NamedTuple

from pmuvet.log.model import Boot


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
