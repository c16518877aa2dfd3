"""Typed access to a TOML table, with errors that name the file and the key."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_range
from pmuvet.base.limits import NESTING
from pmuvet.base.mistakes import Mistakes, misspelt
from pmuvet.base.text_files import Address, locate_keys, read_text

T = TypeVar("T")

_TYPE_NAMES = {str: "a string", int: "a whole number", bool: "true or false", dict: "a table"}


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


@dataclass(frozen=True)
class Table:
    values: Mapping[str, Any]
    path: Path
    lines: Mapping[Address, int]
    address: Address = ()
    inherited: Mapping[str, Address] = field(default_factory=dict)
    """For each key that is a default: the table that it stands in."""

    @classmethod
    def read(cls, path: Path) -> "Table":
        text = read_text(path)
        try:
            values = tomllib.loads(text)
            if _depth(values) <= NESTING:
                return cls(values, path, locate_keys(text))
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from error
        except RecursionError:
            pass
        raise UsageError(f"{path}: its tables and lists are nested too deeply; the limit is {NESTING}")

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def line(self, key: str) -> int | None:
        """Of the key, or else of the nearest table around it."""
        address = self._address_of(key)
        return next(filter(None, (self.lines.get(address[:n]) for n in range(len(address), 0, -1))), None)

    def place(self, key: str) -> str:
        line = self.line(key)
        tables = " ".join(map(str, self._address_of(key)[:-1]))
        return ": ".join(filter(None, [f"{self.path}:{line}" if line else str(self.path), tables]))

    def error(self, key: str, cause: object, kind: type[UsageError] = UsageError) -> UsageError:
        return kind(f"{self.place(key)}: {key}: {cause}")

    def allow(self, keys: Collection[str]) -> None:
        if strays := [key for key in self.values if key not in keys]:
            raise Mistakes(*(f"{self.place(key)}: {misspelt('key', key, keys)}" for key in strays))

    def only(self, keys: Collection[str]) -> "Table":
        return replace(self, values={key: value for key, value in self.values.items() if key in keys})

    def over(self, defaults: "Table") -> "Table":
        inherited = {key: defaults._address_of(key)[:-1] for key in defaults.values if key not in self}
        return replace(self, values={**defaults.values, **self.values}, inherited=inherited)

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
        return Table(self.get(key, dict, {}), self.path, self.lines, self._address_of(key))

    def items(self, key: str) -> list[Any]:
        """A lone value stands for a list of one."""
        value = self.values.get(key, [])
        return value if isinstance(value, list) else [value]

    def tables(self, key: str) -> list["Table"]:
        if isinstance(self.values.get(key), dict):
            return [self.table(key)]
        return [
            Table(self._typed(key, item, dict), self.path, self.lines, (*self._address_of(key), index))
            for index, item in enumerate(self.items(key), 1)
        ]

    def strings(self, key: str) -> list[str]:
        return [self._typed(key, item, str) for item in self.items(key)]

    def choices(self, key: str, choices: Collection[str]) -> list[str]:
        return list(dict.fromkeys(self._chosen(key, item, choices) for item in self.strings(key)))

    def numbers(self, key: str, bounds: range) -> list[int]:
        return list(dict.fromkeys(number for span in self.spans(key, bounds) for number in span))

    def spans(self, key: str, bounds: range) -> list[range]:
        """Items are numbers, or ranges such as "16..99" and "128..2048:64"."""
        spans = []
        for item in self.items(key):
            try:
                span = parse_range(str(item))
            except ValueError:
                span = range(0)
            if not span or span.step < 0:
                raise self.error(key, f'{item!r} is not a number or a rising range such as "128..2048:64"')
            self._bounded(key, span[0], bounds)
            self._bounded(key, span[-1], bounds)
            spans.append(span)
        return spans

    def _address_of(self, key: str) -> Address:
        return (*self.inherited.get(key, self.address), key)

    def _typed(self, key: str, value: object, kind: type[T]) -> T:
        if type(value) is not kind:
            raise self.error(key, f"{value!r} is not {_TYPE_NAMES[kind]}")
        return value

    def _chosen(self, key: str, value: str, choices: Collection[str]) -> str:
        if value not in choices:
            raise self.error(key, misspelt("value", value, choices))
        return value

    def _bounded(self, key: str, value: int, bounds: range) -> int:
        if value not in bounds:
            allowed = f"in {bounds[0]}..{bounds[-1]}" if bounds.step == 1 else " or ".join(map(str, bounds))
            raise self.error(key, f"{value} is not {allowed}")
        return value
