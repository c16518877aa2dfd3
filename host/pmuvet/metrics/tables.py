"""Reads tables of metrics: Intel's JSON, perf's JSON and its lists, and likwid's group files."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pmuvet.base.errors import UsageError
from pmuvet.base.text_files import read_text
from pmuvet.metrics.model import LONGEST_NAME, Metric
from pmuvet.processors.event_files import CORE_UNITS, EventFile, read_units

MOST_METRICS = 5000
LIKWID = "likwid/"
"""Stands before the name of each of its events, which are its own."""
_LISTED = re.compile(r"^ {0,2}(\S+) *\n(?: {3,}\[.*\n(?: {3,}[^\[\n].*\n)*)+", re.MULTILINE)
_SECTION = re.compile(r"^[ \t]*(SHORT|EVENTSET|METRICS|LONG|REQUIRE_NOHT)\b.*$", re.MULTILINE)
_CORE_COUNTER = re.compile(r"(PMC|FIXC|TMA)\d+(:.*)?")


@dataclass
class MetricTable:
    metrics: list[Metric] = field(default_factory=list)
    events: EventFile = field(default_factory=list)
    """Those that perf keeps beside its metrics, and uses for them."""
    encodings: dict[str, str] = field(default_factory=dict)
    """The same from `perf list`, by their names in upper case."""
    other_events: set[str] = field(default_factory=set)
    """The names, in upper case, of those outside the core."""


def read_table(path: Path) -> MetricTable:
    """A folder is one table, as perf and likwid have one for each processor."""
    table = MetricTable()
    files = (
        sorted(each for each in path.iterdir() if each.suffix in (".json", ".txt"))
        if path.is_dir()
        else [path]
    )
    for file in files:
        _read_file(table, file, path.resolve().name, is_alone=file == path)
    return checked(table, str(path))


def checked(table: MetricTable, origin: str) -> MetricTable:
    """`perf list` gives a metric once for each of its groups."""
    by_name: dict[tuple[str, str, str], Metric] = {}
    for metric in table.metrics:
        key = metric.table, metric.name, metric.unit
        if by_name.setdefault(key, metric).formula != metric.formula:
            by_name[key] = by_name[key]._replace(problem="The table has two formulas under this name.")
    table.metrics = list(by_name.values())
    if not table.metrics:
        raise UsageError(f"{origin}: it has no metric in Intel's, perf's or likwid's format")
    if len(table.metrics) > MOST_METRICS:
        raise UsageError(f"{origin}: it has {len(table.metrics):,} metrics; the limit is {MOST_METRICS:,}")
    for metric in (each for each in table.metrics if not 0 < len(each.name.encode()) <= LONGEST_NAME):
        raise UsageError(
            f"{origin}: a metric's name must have 1 to {LONGEST_NAME} letters: {metric.name[:40]!r}"
        )
    return table


def _read_file(table: MetricTable, path: Path, label: str, is_alone: bool) -> None:
    text = read_text(path)
    if text.lstrip().startswith(("{", "[")) or path.suffix == ".json":
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}: not JSON: {error}") from None
        if isinstance(document, dict) and "Metrics" in document:
            table.metrics += _intel(document, path)
        elif isinstance(document, list):
            add_perf_json(table, document, label, str(path))
            if any(isinstance(each, dict) and "EventCode" in each for each in document):
                table.events += read_units(path, may_be_empty=True)
    elif _SECTION.search(text):
        table.metrics += _likwid(text, path.stem, label)
    elif is_alone:
        table.metrics += perf_listing(text, label)


def _rows(rows: object, origin: object, what: str) -> list[Mapping[str, Any]]:
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise UsageError(f"{origin}: {what} must be a list of objects")
    return rows


def _text(row: Mapping[str, Any], key: str) -> str:
    return "" if row.get(key) is None else str(row[key]).strip()


def _intel(document: Mapping[str, Any], path: Path) -> Iterator[Metric]:
    header = document["Header"] if isinstance(document.get("Header"), dict) else {}
    version = " ".join(filter(None, (_text(header, key) for key in ("Version", "DatePublished"))))
    for row in _rows(document["Metrics"], path, "Metrics"):
        named = (each for key in ("Events", "Constants") for each in _rows(row.get(key) or [], path, key))
        yield Metric(
            _text(row, "MetricName"),
            _text(row, "Formula"),
            f"{path.name} {version}".strip(),
            {_text(each, "Alias"): _text(each, "Name") for each in named},
            is_percent=_text(row, "UnitOfMeasure") == "percent",
        )


def add_perf_json(table: MetricTable, rows: object, label: str, origin: str) -> None:
    for row in _rows(rows, origin, "the file"):
        event, unit = _text(row, "EventName").upper(), _text(row, "Unit")
        if "MetricName" in row:
            metric = Metric(
                _text(row, "MetricName"),
                _text(row, "MetricExpr"),
                label,
                is_percent=bool(re.fullmatch(r"1(\.0*)? ?%.*", _text(row, "ScaleUnit"))),
                unit=unit,
                is_grouped=_text(row, "MetricConstraint") != "NO_GROUP_EVENTS",
            )
            table.metrics.append(metric)
        if event and unit not in ("", "default_core", *CORE_UNITS):
            table.other_events.add(event)
        elif event and unit in ("", "cpu", "default_core") and "/" in _text(row, "Encoding"):
            table.encodings[event] = _text(row, "Encoding").replace("default_core/", "cpu/")


def perf_listing(text: str, label: str) -> Iterator[Metric]:
    """`perf list --details metric`, for a perf without `--json`. The formula is in the last brackets."""
    for match in _LISTED.finditer(f"{text}\n"):
        details = re.findall(r"^ +\[(.*?)\]$", match[0], re.MULTILINE | re.DOTALL)
        unit = re.search(r"Unit: (cpu_\w+)", match[0])
        if len(details) > 1:
            yield Metric(match[1], details[1], label, unit=unit[1] if unit else "")


def _likwid(text: str, group: str, label: str) -> Iterator[Metric]:
    """A metric goes by its group too, since names such as `Packed [MUOPS/s]` mean different things."""
    _, *pieces = _SECTION.split(text)
    sections = {word: body for word, body in reversed(list(zip(pieces[::2], pieces[1::2], strict=True)))}
    aliases, counters = {"time": "duration_time"}, {}
    for counter, event, *_ in _lines(sections.get("EVENTSET", "")):
        core = _CORE_COUNTER.fullmatch(counter)
        name = f"{LIKWID}{event}{core[2] or ''}" if core else f"uncore/{event}"
        aliases |= {counter: name, counter.partition(":")[0]: name}
        counters[name] = counter.partition(":")[0]
    for *words, formula in _lines(sections.get("METRICS", "")):
        name = " ".join(words)
        # Its top-down counters read as shares of the slots.
        formula = re.sub(r"\bTMA\d\b", r"(\g<0>/FIXC3)", formula)
        used = {alias: event for alias, event in aliases.items() if alias in formula}
        yield Metric(
            f"{group}/{name}",
            formula,
            label,
            used or {"time": aliases["time"]},
            "[%]" in name,
            counters=counters,
        )


def _lines(section: str) -> Iterator[list[str]]:
    return (words for line in section.splitlines() if len(words := line.split()) > 1 and words[0][0] != "#")
