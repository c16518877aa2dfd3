"""Reads nanoBench's config files."""

from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.text_files import read_text
from pmuvet.events.model import EventError
from pmuvet.events.syntax import parse

_MOST_EVENTS = 5000


def read_config(path: Path) -> list[tuple[str, str]]:
    """Each event's name, and its code."""
    events = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            parse(words[0])
        except EventError as error:
            raise UsageError(f"{path}:{number}: {error}") from None
        events.append((" ".join(words[1:]) or words[0], words[0]))
    if not 0 < len(events) <= _MOST_EVENTS:
        raise UsageError(f"{path}: it has {len(events):,} events; give 1 to {_MOST_EVENTS:,}")
    return events
