"""Reads answers.toml and names.toml."""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pmuvet.metrics.expressions import Node, Nodes


class Answer(NamedTuple):
    names: re.Pattern[str]
    text: str
    formula: Node


class Share(NamedTuple):
    """A node of the top-down tree."""

    name: str
    names: str
    parent: str = ""
    kernels: Sequence[str] = ()
    """Those that are meant to have it as their bottleneck."""
    is_optional: bool = False


class Names(NamedTuple):
    constants: Mapping[str, str]
    quantities: Mapping[str, str]
    slots: str
    outside: str
    likwid_events: Mapping[str, str]
    likwid_folders: Mapping[str, Sequence[str]]


@functools.cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@functools.cache
def load_names() -> Names:
    return Names(**_read("names.toml"))


@functools.cache
def _answers() -> list[Answer]:
    file, nodes = _read("answers.toml"), Nodes()

    def expanded(text: str) -> str:
        return re.sub(
            r"\w+", lambda word: f"({expanded(sums[word[0]])})" if word[0] in sums else word[0], text
        )

    sums = file["sums"]
    return [
        Answer(_pattern(names), text, nodes.parse(expanded(text), {}))
        for names, text in file["answers"].items()
    ]


@functools.cache
def shares() -> list[Share]:
    return [Share(name, **row) for name, row in _read("answers.toml")["top_down"].items()]


@functools.cache
def _pattern(names: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_read('answers.toml')['prefix']})(?:{names})", re.IGNORECASE)


def answer_for(metric: str) -> Answer | None:
    return next((each for each in _answers() if each.names.fullmatch(metric)), None)


def share_for(metric: str) -> Share | None:
    return next((each for each in shares() if _pattern(each.names).fullmatch(metric)), None)
