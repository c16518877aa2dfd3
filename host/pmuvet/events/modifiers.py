"""Reads and writes modifiers such as `k` and `c=2`."""

import re
from collections.abc import Collection
from functools import cache

from pmuvet.base.fields import parse_number
from pmuvet.events.model import EventError
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.registers import AMD, Layout

LEVELS = ("u", "k")
PERF_LETTERS = re.compile("[ukhpPGHSDIWebR]+")
NUMERIC_MASK = re.compile(r"0x[0-9a-f]{1,16}|[0-9]{1,16}", re.IGNORECASE)

_ORDER = ("e", "i", "c", "h")
_INTELS_FORM = re.compile("(c|i|e|eq)([0-9]{1,3})")
_SECOND_REGISTER = {"ldlat": range(1, 1 << 16), "fe_thres": range(1, 1 << 12)}
_TRUTH = {"y": 1, "t": 1, "n": 0, "f": 0}
_BOOLEAN = range(2)
_NUMBER = re.compile(r"0x[0-9a-f]{1,32}|[0-9]{1,32}")


@cache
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


def not_wired(
    layout: Layout, stem: str, plain: int, modifiers: dict[str, int], strict: bool
) -> dict[str, int]:
    """The modifiers that are left once those which repeat a value that the name sets are taken out."""
    free = {}
    for name, value in modifiers.items():
        field = layout.modifiers.get(name)
        wired = layout.get(plain, field) if field else 0
        if not wired:
            free[name] = value
        elif value != wired:
            raise EventError(f"{name}={wired} is hard-wired in {stem} and cannot be changed to {value}")
        elif strict:
            raise EventError(f"{name}={wired} is hard-wired in {stem}; --strict refuses repeating it")
    return free


def is_modifier(word: str) -> bool:
    """Whether it has the form of one, in any of the syntaxes."""
    names = ("uk", "ku", "intx", "intxcp", "eq", "cmpl")
    short = "=" in word or len(word) == 1 or word.lower() in names
    return short or bool(PERF_LETTERS.fullmatch(word) or _INTELS_FORM.fullmatch(word))


def plain_modifiers(layout: Layout, words: list[str], perf_form: bool) -> tuple[list[str], tuple[str, ...]]:
    """Rewrites perf's letters and Intel's `c1` in libpfm4's syntax, with notes on what sets no bit.

    perf has one word of letters. Its `e`, `h` and `I` are libpfm4's modifiers too, and stay so beside others.
    """
    plain, notes = [], []
    for word in words:
        is_perfs = len(word) > 1 or word in "pPGHSDWbR" or (len(words) == 1 and (perf_form or word == "I"))
        if match := _INTELS_FORM.fullmatch(word):
            plain.append(f"{match[1]}={match[2]}")
        elif PERF_LETTERS.fullmatch(word) and is_perfs:
            plain += [level for level in LEVELS if level in word] or (["u=0"] if "h" in word else [])
            if layout is AMD and ("G" in word) != ("H" in word):
                plain.append("g" if "G" in word else "h")
            elif "G" in word and "H" not in word:
                notes.append("G sets no bit: Linux switches the counter on while a guest runs")
            if "e" in word:
                notes.append("perf's e asks for the PMU alone and sets no bit; e=1 counts edges")
        else:
            plain.append(word)
    return plain, tuple(notes)


def spread_levels(words: list[str]) -> list[str]:
    """Turns perf's `uk` into `u` and `k`."""
    return [part for word in words for part in (list(word) if word.lower() in ("uk", "ku") else [word])]


def numeric_mask(layout: Layout, word: str) -> int:
    value = parse_number(word)
    most = layout.fields[layout.unit_mask[0]].most
    if value > most:
        raise EventError(f"unit mask {word} is outside the range 0..{most:#x}")
    return value


def level_words(layout: Layout, value: int) -> list[str]:
    """The fewest modifiers that give the value's levels, where `u` is the default."""
    user, kernel = layout.counts_at(value, "u"), layout.counts_at(value, "k")
    return [[["u=0"], ["k=1"]], [[], ["u=1", "k=1"]]][user][kernel]


@cache
def modifiers_of(cpu: Processor) -> tuple[str, ...]:
    return tuple(name for name, field in cpu.layout.modifiers.items() if cpu.has_field(field))


def qualify(layout: Layout, stem: str, value: int, modifiers: Collection[str] = ()) -> str:
    """Spells out the levels, and those of these modifiers that the layout has."""
    own = (name for name in dict.fromkeys([*_ORDER, *layout.modifiers]) if name in layout.modifiers)
    settings = {level: layout.counts_at(value, level) for level in "ku"}
    settings |= {name: layout.get(value, layout.modifiers[name]) for name in own if name in modifiers}
    names = (word for word in stem.split(":") if word.partition("=")[0] not in settings)
    return ":".join([*names, *(f"{name}={setting}" for name, setting in settings.items())])
