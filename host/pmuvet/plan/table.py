"""Typed access to a TOML table, with errors that name the file and the key."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pmuvet.errors import UsageError, unknown
from pmuvet.fields import parse_range

T = TypeVar("T")

_LONGEST_LIST = 100_000
_TYPE_NAMES = {str: "a string", int: "a whole number", bool: "true or false", dict: "a table"}


class Table:
    def __init__(self, values: Mapping[str, Any], place: str) -> None:
        self.values = values
        self.place = place

    @classmethod
    def read(cls, path: Path) -> "Table":
        try:
            return cls(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from error

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, key: str, cause: object) -> UsageError:
        return UsageError(f"{self.place}: {key}: {cause}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise UsageError(f"{self.place}: {unknown('key', key, keys)}")

    def over(self, defaults: Mapping[str, Any]) -> "Table":
        return Table({**defaults, **self.values}, self.place)

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """The key is required unless it has a default."""
        value = self.values.get(key, default)
        if value is None:
            raise self.error(key, "is missing")
        return self._typed(key, value, kind)

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        return self._chosen(key, self.get(key, str, default), choices)

    def number(self, key: str, bounds: range, default: int | None = None) -> int:
        return self._bounded(key, self.get(key, int, default), bounds)

    def table(self, key: str) -> "Table":
        return Table(self.get(key, dict, {}), f"{self.place}: {key}")

    def items(self, key: str) -> list[Any]:
        """A lone value stands for a list of one."""
        value = self.values.get(key, [])
        return value if isinstance(value, list) else [value]

    def tables(self, key: str) -> list["Table"]:
        return [
            Table(self._typed(key, item, dict), f"{self.place}: {key} {index}")
            for index, item in enumerate(self.items(key), 1)
        ]

    def strings(self, key: str) -> list[str]:
        return [self._typed(key, item, str) for item in self.items(key)]

    def choices(self, key: str, choices: Collection[str]) -> list[str]:
        return list(dict.fromkeys(self._chosen(key, item, choices) for item in self.strings(key)))

    def numbers(self, key: str, bounds: range) -> list[int]:
        """Items are numbers, or ranges such as "16..99" and "128..2048:64"."""
        numbers: list[int] = []
        for item in self.items(key):
            try:
                span = parse_range(str(item))
            except ValueError:
                span = range(0)
            if not span or span.step < 0:
                raise self.error(key, f'{item!r} is not a number or a rising range such as "128..2048:64"')
            self._bounded(key, span[0], bounds)
            self._bounded(key, span[-1], bounds)
            if len(numbers) + len(span[: _LONGEST_LIST + 1]) > _LONGEST_LIST:
                raise self.error(key, f"has more than {_LONGEST_LIST:,} values")
            numbers += span
        return list(dict.fromkeys(numbers))

    def _typed(self, key: str, value: object, kind: type[T]) -> T:
        if type(value) is not kind:
            raise self.error(key, f"{value!r} is not {_TYPE_NAMES[kind]}")
        return value

    def _chosen(self, key: str, value: str, choices: Collection[str]) -> str:
        if value not in choices:
            raise self.error(key, unknown("value", value, choices))
        return value

    def _bounded(self, key: str, value: int, bounds: range) -> int:
        if value not in bounds:
            raise self.error(key, f"{value} is not in {bounds[0]}..{bounds[-1]}")
        return value
