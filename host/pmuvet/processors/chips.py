"""Joins the hand-written rows of chips.toml with what the makers' lists say."""

import functools
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pmuvet.base.fields import parse_range
from pmuvet.processors.event_lists import FOLDER
from pmuvet.processors.signature import Match

Row = Mapping[str, Any]

ROWS_FILE = Path(__file__).with_name("chips.toml")
_ROLES = {"cpu_lowpower": "low-power E-core", "cpu_atom": "E-core", "cpu_core": "P-core"}
_DRIVER_OF_LINE = {"netburst": "netburst", "amd": "amd"}
_AMD_COUNTERS = 6
_PEBS_COUNTERS = 4
_NOT_FACTS = (
    *("label", "cores", "model_labels", "line", "list", "variants", "pmu", "name", "also", "other_name"),
    *("vendors", "family", "models", "driver", "counters", "features", "pebs_only", "more_models"),
    *("no_driver", "unknown", "workarounds", "onward", "through"),
)


def plain_name(name: str) -> str:
    """Names are compared in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def numbers(value: str | list[int]) -> tuple[int, ...]:
    return tuple(parse_range(value) if isinstance(value, str) else value)


@functools.cache
def read_tables() -> dict[str, Row]:
    return tomllib.loads(ROWS_FILE.read_text())


def read_rows() -> dict[str, Row]:
    return {chip: row for chip, row in read_tables().items() if chip != "every"}


def fact_tables(name: str, row: Row) -> Iterator[tuple[str, Row]]:
    """A row's facts, each table with the item of `cpus` for which it holds."""
    cores = [core for core in map(plain_name, row.get("cores", ())) if core in row]
    for core in cores:
        yield from fact_tables(core, row[core])
    yield f"{name}..", row.get("onward", {})
    yield from ((f"{name}..{last}", facts) for last, facts in row.get("through", {}).items())
    yield name, {key: value for key, value in row.items() if key not in (*_NOT_FACTS, *cores)}


def describe_processors(rows: Mapping[str, Row], index: Mapping[str, Row]) -> Iterator[dict[str, Any]]:
    """The fields of each processor, in the order in which the plan tries them."""
    claimed = {
        name for chip, row in rows.items() for name in (chip, row.get("list"), *row.get("variants", ()))
    }
    # A list that no row has yet still makes a processor, under the name of its file.
    chips = (name.partition("_")[0] for name in index)
    rowless: dict[str, Row] = {chip: {"label": chip} for chip in chips if chip not in claimed}
    taken: set[str] = set()
    for chip, row in sorted({**rows, **rowless}.items(), key=lambda item: "unknown" in item[1]):
        if row.get("no_driver"):
            continue
        if kinds := [name for name in index if name.startswith(f"{chip}_")]:
            for table in sorted(kinds, key=lambda name: list(_ROLES).index(index[name]["unit"])):
                fields = _hybrid_core(chip, row, table, index[table], taken)
                taken.add(fields["name"])
                yield fields
            continue
        table = row.get("list", chip)
        yield _fields(chip, chip, row, table, index.get(table, {}))
        for variant, pmu in row.get("variants", {}).items():
            server = {**row, "pmu": pmu, "more_models": []}
            yield _fields(variant, chip, server, variant, index[variant]) | {"variant_of": chip}


def read_index() -> dict[str, Row]:
    return dict(json.loads((FOLDER / "index.json").read_text()))


def _hybrid_core(chip: str, row: Row, table: str, listed: Row, taken: set[str]) -> dict[str, Any]:
    core, unit = table.partition("_")[2], listed["unit"]
    label = next((each for each in row.get("cores", ()) if plain_name(each) == core), core)
    own = {"cores": [label], "pmu": row.get(core, {}).get("pmu")}
    if unit == "cpu_core":
        return _fields(chip, chip, {**row, **own, "line": "core"}, table, listed)
    shared = {key: row[key] for key in ("label", "model_labels", "features") if key in row}
    name = row.get(core, {}).get("name", f"{chip}-{core}" if core in taken else core)
    return _fields(name, chip, shared | own | {"line": "atom", "also": ["e-core"]}, table, listed)


def _fields(name: str, chip: str, row: Row, table: str, listed: Row) -> dict[str, Any]:
    line, unit = row.get("line", ""), listed.get("unit", "cpu")
    vendors = {entry["vendor"] for entry in listed.get("models", ())}
    driver = row.get("driver", _DRIVER_OF_LINE.get(line, "amd" if "AuthenticAMD" in vendors else "intel"))
    core_label = row.get("cores", [row["label"]])[0]
    counters = {"general": _AMD_COUNTERS, **listed.get("counters", {}), **row.get("counters", {})}
    matches = _matches(row, listed, core_label)
    features = [
        *listed.get("features", ()),
        *row.get("features", ()),
        *(["hybrid"] if unit in _ROLES else []),
    ]
    return {
        "name": name,
        "label": _label(row["label"], unit, core_label),
        "vendor": matches[0].vendor,
        "family": matches[0].family,
        "models": sorted({model for match in matches for model in match.models}),
        "core": matches[0].cores[0] or None if matches[0].cores else None,
        "driver": driver,
        "general": counters["general"],
        "general_without_smt": counters.get("without_smt", counters["general"]),
        "fixed": counters.get("fixed", 0),
        "pebs": counters.get("pebs", _PEBS_COUNTERS),
        "workarounds": row.get("workarounds", {}),
        "pebs_only": row.get("pebs_only", listed.get("pebs_only", [])),
        "table": table if listed.get("events") else None,
        "pmu": row.get("pmu"),
        "chip": chip,
        "core_label": core_label,
        "unit": unit,
        "line": line,
        "features": frozenset(features),
        "known": "unknown" not in row,
        "also": tuple(row.get("also", ())),
        "matches": matches,
    }


def _label(chip: str, unit: str, core: str) -> str:
    return f"{chip} {_ROLES[unit]} ({core})" if unit in _ROLES and chip != core else chip


def model_label(row: Row, model: int) -> str | None:
    labels = row.get("model_labels", {})
    return next((str(label) for label, models in labels.items() if model in numbers(models)), None)


def row_vendors(row: Row) -> list[str]:
    is_amd = "amd" in (row.get("line"), row.get("driver"))
    return list(row.get("vendors", ["AuthenticAMD" if is_amd else "GenuineIntel"]))


def _matches(row: Row, listed: Row, core_label: str) -> tuple[Match, ...]:
    if "family" in row or not listed:
        vendors, models = row_vendors(row), numbers(row.get("models", []))
        return tuple(Match(each, row.get("family"), models, (), (), None, row["label"]) for each in vendors)
    unit = listed["unit"]
    grouped: dict[Match, list[int]] = {}
    more = [listed["models"][0] | {"models": [model]} for model in row.get("more_models", ())]
    for entry in [*listed["models"], *more]:
        # With its E-cores off, or under a hypervisor, a hybrid chip can leave leaf 0x1A empty.
        cores = () if "core" not in entry else (0, entry["core"]) if unit == "cpu_core" else (entry["core"],)
        native = entry["native"] if unit == "cpu_lowpower" else None
        label = _label(model_label(row, entry["models"][0]) or row["label"], unit, core_label)
        steppings = tuple(entry.get("steppings", ()))
        match = Match(entry["vendor"], entry["family"], (), steppings, cores, native, label)
        grouped.setdefault(match, []).extend(entry["models"])
    return tuple(match._replace(models=tuple(sorted(models))) for match, models in grouped.items())
