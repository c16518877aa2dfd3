"""The `key=value` syntax that the plan and the log share (docs/formats.md)."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

_FIELD = re.compile(r'(\w+)=(?:"([^"]*)"|(\S*))')
_SIMPLE = re.compile(r"(?: [a-z_]++=[!#$&-<>-~]*+)++")
_LITERAL = "".join(chr(code) for code in range(ord(" "), ord("~") + 1) if chr(code) not in '"%#*')
_SHORTEST_RANGE = 3
_LONGEST_SERIES = 10_000


def format_fields(fields: Mapping[str, object]) -> str:
    """Leaves out the fields that are None or empty."""
    escaped = {key: quote(str(value), safe=_LITERAL) for key, value in fields.items() if value is not None}
    return " ".join(
        f'{key}="{text}"' if " " in text else f"{key}={text}" for key, text in escaped.items() if text
    )


def parse_fields(text: str) -> dict[str, str]:
    if _SIMPLE.fullmatch(text):  # As nearly every trial is. Splitting takes a third of the time.
        words = iter(text[1:].replace("=", " ").split(" "))
        return dict(zip(words, words, strict=False))
    if "%" not in text:
        return {key: quoted or bare for key, quoted, bare in _FIELD.findall(text)}
    return {key: unquote(quoted or bare) for key, quoted, bare in _FIELD.findall(text)}


def parse_number(text: str) -> int:
    return int(text, 16 if text.startswith(("0x", "0X")) else 10)


def parse_range(text: str) -> range:
    """Reads `N`, `FIRST..LAST` or `FIRST..LAST:STEP`."""
    span, _, step = text.partition(":")
    first, _, last = span.partition("..")
    return range(parse_number(first), parse_number(last or first) + 1, parse_number(step or "1"))


def parse_numbers(text: str) -> list[int]:
    """Reads what `format_numbers` writes."""
    spans = [parse_range(item) for item in text.split(",") if item]
    if sum(map(len, (span[: _LONGEST_SERIES + 1] for span in spans))) > _LONGEST_SERIES:
        raise ValueError(f"a list has over {_LONGEST_SERIES} numbers")
    return [number for span in spans for number in span]


def parse_tally(text: str) -> dict[str, int]:
    """Reads a list in which `V*N` stands for N times V."""
    tally: dict[str, int] = {}
    for item in filter(None, text.split(",")):
        value, _, times = item.partition("*")
        tally[value] = tally.get(value, 0) + int(times or 1)
    return tally


def parse_series(text: str) -> list[int]:
    """As `parse_tally`, but keeps the order."""
    items = [item.partition("*") for item in text.split(",") if item]
    if sum(int(times or 1) for _, _, times in items) > _LONGEST_SERIES:
        raise ValueError(f"a series has over {_LONGEST_SERIES} values")
    return [int(value) for value, _, times in items for _ in range(int(times or 1))]


def format_numbers(numbers: Iterable[int]) -> str:
    """Writes a list in the given order, with evenly rising stretches as ranges."""
    values = list(numbers)
    items = []
    start = 0
    while start < len(values):
        end = start + 1
        step = values[end] - values[start] if end < len(values) else 0
        while step > 0 and end < len(values) and values[end] - values[end - 1] == step:
            end += 1
        if end - start < _SHORTEST_RANGE:
            end = start + 1
            items.append(str(values[start]))
        else:
            items.append(f"{values[start]}..{values[end - 1]}" + (f":{step}" if step > 1 else ""))
        start = end
    return ",".join(items)
