"""Reads modifiers such as `k` and `c=2`, and checks their ranges."""

import re

from pmuvet.events.model import EventError
from pmuvet.events.registers import Layout

LEVELS = ("u", "k")

_SECOND_REGISTER = {"ldlat": range(1, 1 << 16), "fe_thres": range(1, 1 << 12)}
_TRUTH = {"y": 1, "t": 1, "n": 0, "f": 0}
_BOOLEAN = range(2)
_NUMBER = re.compile(r"0x[0-9a-f]{1,32}|[0-9]{1,32}")


def ranges(layout: Layout) -> dict[str, range]:
    own = {name: range(layout.fields[field].most + 1) for name, field in layout.modifiers.items()}
    return dict.fromkeys(LEVELS, _BOOLEAN) | own


def ranges_with_second_register(layout: Layout) -> dict[str, range]:
    return ranges(layout) | _SECOND_REGISTER


def read_setting(word: str, allowed: range) -> int:
    """The value of `NAME` or `NAME=VALUE`."""
    name, equals, text = word.lower().partition("=")
    if allowed == _BOOLEAN and (not equals or text in _TRUTH):
        return _TRUTH.get(text, 1)
    if _NUMBER.fullmatch(text) and (value := int(text, 16 if text.startswith("0x") else 10)) in allowed:
        return value
    wanted = "0 or 1" if allowed == _BOOLEAN else f"a value in the range {allowed[0]}..{allowed[-1]}"
    raise EventError(f"bad modifier {word!r}: {name} takes {wanted}")


def read_modifiers(words: list[str], allowed: dict[str, range], owner: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for word in words:
        name = word.lower().partition("=")[0]
        if name not in allowed:
            choices = ", ".join(f"{key}={span[0]}..{span[-1]}" for key, span in allowed.items())
            raise EventError(f"{owner} has no modifier {name!r}; it takes {choices}")
        value = read_setting(word, allowed[name])
        if found.setdefault(name, value) != value:
            raise EventError(f"modifier {name} is given twice, as {found[name]} and {value}")
    return found


def spread_levels(words: list[str]) -> list[str]:
    """Turns perf's `uk` into `u` and `k`."""
    return [part for word in words for part in (list(word) if word.lower() in ("uk", "ku") else [word])]
