"""What `pmuvet list` shows. Each catalogue is a list of rows, printed as a table or as JSON."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rich.table import Table

from pmuvet.base.errors import UsageError, unknown
from pmuvet.events.names import matches
from pmuvet.kernels.declarations import shipped_kernels
from pmuvet.plan.checks import shipped_checks
from pmuvet.processors.catalogue import find_processor, load_processors, processor_names, select
from pmuvet.processors.census import published_errata, unchecked_errata
from pmuvet.processors.workarounds import linux_workarounds
from pmuvet.report.words.widgets import add_row, new_table
from pmuvet.targets.simulator import load_catalogue

Rows = list[dict[str, Any]]


def _spelt_out(selector: str) -> list[str]:
    return (
        [name for name in processor_names() if name in select(selector)] if ".." in selector else [selector]
    )


def _checks(*kinds: str) -> Rows:
    return [
        {
            "id": check.id,
            "kind": check.kind,
            "aliases": check.aliases,
            "cpus": [name for selector in check.file.strings("cpus") for name in _spelt_out(selector)],
            "processors": check.file.strings("cpus"),
            "title": check.title,
            "source": check.source,
            "prediction": check.prediction,
            "on_request": check.on_request or None,
            "guessed": check.guessed,
            "trials": [{"role": each.role, "name": each.table.get("name", str, "")} for each in check.trials],
        }
        for check in shipped_checks()
        if check.kind in kinds
    ]


def _census() -> Rows:
    return [
        {
            "id": each.id,
            "aliases": each.aliases,
            "processors": [name for name in processor_names() if name in each.processors],
            "check": each.check,
            "reason": each.why,
            "coverage": f"checked by {each.check}" if each.check else each.why,
        }
        for each in published_errata()
    ]


def coverage_by_processor() -> Rows:
    """How many of each processor's published errata have a check."""
    errata = [check for check in shipped_checks() if check.kind == "erratum"]
    rows = []
    for name in processor_names():
        own = [check for check in errata if any(name in select(each) for each in check.file.strings("cpus"))]
        standard, unchecked = sum(not check.on_request for check in own), len(unchecked_errata(name))
        if own or unchecked:
            counts = {"checked": standard, "on_request": len(own) - standard, "unchecked": unchecked}
            rows.append({"processor": name, **counts})
    return rows


def _workarounds() -> Rows:
    return [
        {
            "name": each.name,
            "does": each.does,
            "processors": each.cpus,
            "checks": each.checks,
            "untested": each.untested or None,
            "test": ", ".join(each.checks) or each.untested or "Any check that samples",
        }
        for each in linux_workarounds()
    ]


def _kernels() -> Rows:
    keys = ("name", "about", "turns", "per_turn", "once", "in_all", "rings", "microcoded")
    return [{key: getattr(kernel, key) for key in keys} for kernel in shipped_kernels().values()]


def _processors() -> Rows:
    return [
        {
            "name": each.name,
            "label": each.label,
            "core": each.core_label if each.known else "",
            "vendor": each.vendor,
            "family": each.family,
            "models": each.models,
            "features": sorted(each.features),
            "events": len(each.makers_events),
            "source": each.makers_events.source,
        }
        for each in load_processors()
    ]


# Each catalogue's rows, and the keys that its table shows.
CATALOGUES: dict[str, tuple[Callable[[], Rows], tuple[str, ...]]] = {
    "checks": (lambda: _checks("rule", "erratum"), ("id", "kind", "processors", "title")),
    "errata": (lambda: _checks("erratum"), ("id", "aliases", "processors", "title")),
    "census": (_census, ("id", "processors", "coverage")),
    "workarounds": (_workarounds, ("name", "processors", "does", "test")),
    "kernels": (_kernels, ("name", "rings", "turns", "per_turn", "in_all", "about")),
    "processors": (_processors, ("name", "label", "events", "features")),
    "cpus": (lambda: list(map(asdict, load_catalogue().cpus)), ("name", "errata", "description")),
    "faults": (lambda: list(map(asdict, load_catalogue().faults)), ("name", "min", "max", "description")),
}


def chosen_rows(rows: Rows, pattern: str | None, cpu: str | None) -> Rows:
    """A pattern is held to names and aliases. A hybrid chip's name means all its cores."""
    if cpu:
        if not (named := find_processor(cpu)):
            raise unknown("CPU", cpu, processor_names())
        cores = [
            each
            for each in load_processors()
            if each == named or (named.unit == "cpu_core" and each.chip == named.chip)
        ]
        rows = [row for row in rows if any(each.is_among(row["processors"]) for each in cores)]
    if pattern:
        rows = [
            row
            for row in rows
            if any(matches(name, pattern) for name in (row.get("id") or row["name"], *row.get("aliases", ())))
        ]
    if pattern and not rows:
        raise UsageError(f"nothing matches {pattern!r}")
    return rows


def catalogue_table(rows: Rows, keys: tuple[str, ...]) -> Table:
    table = new_table(*(key.replace("_", " ") for key in keys))
    for row in rows:
        add_row(table, *(_cell(row[key]) for key in keys))
    return table


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count} {name}" for name, count in value.items())
    if isinstance(value, tuple):
        return f"{value[0]} only" if len(value) == 1 else ", ".join(map(str, value))
    if isinstance(value, list):
        return ", ".join(item["id"] if isinstance(item, dict) else item for item in value)
    return str(value)
