"""Orders the versions of Linux and Xen."""

import re
from typing import NamedTuple

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?([-~.]?(?:rc|pre|unstable))?", re.ASCII)


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    is_final: bool
    """6.18-rc3 comes before 6.18, and may lack what 6.18 has."""

    @property
    def series(self) -> tuple[int, int]:
        return self.major, self.minor


def parse_version(text: str | None) -> Version | None:
    """Ignores a local suffix, as in 6.12.43+deb13-amd64."""
    found = _VERSION.match(text or "")
    return Version(int(found[1]), int(found[2]), int(found[3] or 0), not found[4]) if found else None
