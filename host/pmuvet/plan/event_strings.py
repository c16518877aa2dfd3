"""Applies what perf's event strings say beside the event: lists, groups, periods and precision."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pmuvet.base.toml_table import Table
from pmuvet.events.model import EventError
from pmuvet.events.syntax import Parts, parse, split_list
from pmuvet.measures import MEASURES


def split_table(table: Table) -> list[Table]:
    """One `[[trials]]` table for each set of events that are measured alike."""
    tables: dict[str, dict[str, Any]] = {}
    for leader, *members in _groups(table, "events", table.strings("events")):
        keys = _sampling(table, leader)
        if also := [*_companions(table, "events", members), *_companions(table, "also", table.items("also"))]:
            keys["also"] = also
        tables.setdefault(repr(keys), {**table.values, **keys, "events": []})["events"].append(leader)
    return [replace(table, values=values) for values in tables.values()] or [table]


def _groups(table: Table, key: str, texts: list[str]) -> list[list[str]]:
    try:
        return [group for text in texts for group in split_list(text)]
    except EventError as error:
        raise table.error(key, error) from None


def _parse(table: Table, key: str, text: str) -> Parts:
    try:
        parts = parse(text)
    except EventError as error:
        raise table.error(key, error) from None
    if parts.frequency:
        raise table.error(key, f"{text!r} asks for a frequency, which has no exact result; give period=N")
    return parts


def _sampling(table: Table, text: str) -> dict[str, Any]:
    """A string's period takes the place of the table's, as in perf, and is of no use to a count."""
    parts = _parse(table, "events", text)
    if "measure" not in table:
        if not parts.period and not (parts.precision and "periods" in table):
            return {}
        keys: dict[str, Any] = {"measure": "pebs" if parts.precision else "sample"}
    else:
        keys, measure = {}, MEASURES[table.choice("measure", MEASURES)]
        if not measure.has_period:
            return {}
        if parts.precision and not measure.uses_pebs:
            raise table.error("events", f'{text!r} asks for PEBS, so leave out its p or set measure = "pebs"')
    return keys | ({"periods": parts.period} if parts.period else {})


def _companions(table: Table, key: str, items: list[Any]) -> Iterator[Any]:
    """One with both a period and a precision writes PEBS records; any other counts."""
    for item in items:
        fields = {"event": item} if isinstance(item, str) else item
        if not isinstance(fields, dict) or not isinstance(fields.get("event"), str):
            yield item  # The reader of `also` says what is wrong with it.
            continue
        for text in (text for group in _groups(table, key, [fields["event"]]) for text in group):
            parts = _parse(table, key, text)
            yield (
                fields
                | {"event": text}
                | ({"period": parts.period} if parts.period and parts.precision else {})
            )
