"""A metric and the names in its formula, as a table gives them and as the log keeps them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

_PIECE = 1000
"""Characters of a formula in one line. Each may take three in a plan."""
LONGEST_NAME = 150


class Metric(NamedTuple):
    name: str
    formula: str
    table: str
    """Its file, with the version if that has one. Formulas refer to metrics of the same table."""
    aliases: Mapping[str, str] = {}
    """The events and constants that the formula's names stand for."""
    is_percent: bool = False
    """The formula itself multiplies by 100."""
    unit: str = ""
    """perf's name for the PMU that it is for, if the table says."""
    is_grouped: bool = False
    """Its events are to be counted at once."""
    counters: Mapping[str, str] = {}
    """By event, if the table chooses them."""
    problem: str = ""
    """Why it cannot be used, if that is known before its formula is read."""
    remark: str = ""
    is_chosen: bool = True
    """If not, it is only there for those that need it."""


class Term(NamedTuple):
    """What a name in a formula is on one processor. Quantities are those of answers.toml."""

    name: str
    event: str = ""
    """The name under which it is counted."""
    counts: str = ""
    """What its encoding counts."""
    claims: str = ""
    """What its name says, if that is something else."""
    scope: str = ""
    """`core` if it counts both siblings."""
    role: str = ""
    """`slots` if it counts issue slots or cycles, and so is no estimate."""
    problem: str = ""
    """Why no formula with it can be used."""
    obstacle: str = ""
    """Why pmuvet cannot count it, though it may be sound."""


def as_records(metrics: Iterable[Metric], terms: Iterable[Term]) -> Iterator[Mapping[str, object]]:
    """The fields of `about` lines (docs/formats.md)."""
    table = ""
    for metric in metrics:
        if metric.table != table:
            yield {"table": (table := metric.table)}
        yield {
            "metric": metric.name,
            "percent": 1 if metric.is_percent else None,
            "needed": None if metric.is_chosen else 1,
            "problem": metric.problem,
            "remark": metric.remark,
        }
        aliases = ";".join(f"{alias} {name}" for alias, name in metric.aliases.items())
        for key, text in ("formula", metric.formula), ("aliases", aliases):
            yield from ({key: text[at : at + _PIECE]} for at in range(0, len(text), _PIECE))
    for term in terms:
        yield {"term": term.name, **term._asdict(), "name": None}


def from_records(records: Iterable[Mapping[str, str]]) -> tuple[list[Metric], dict[str, Term]]:
    rows: list[dict[str, str]] = []
    terms, table = {}, ""
    for fields in records:
        table = fields.get("table", table)
        if "term" in fields:
            terms[fields["term"]] = Term(fields["term"], *(fields.get(key, "") for key in Term._fields[1:]))
        elif "metric" in fields:
            rows.append({"formula": "", "aliases": "", "table": table, **fields})
        elif rows:
            for key in "formula", "aliases":
                rows[-1][key] += fields.get(key, "")
    return list(map(_metric, rows)), terms


def _metric(row: Mapping[str, str]) -> Metric:
    return Metric(
        row["metric"],
        row["formula"],
        row["table"],
        dict(each.split(" ", 1) for each in row["aliases"].split(";") if " " in each),
        "percent" in row,
        problem=row.get("problem", ""),
        remark=row.get("remark", ""),
        is_chosen="needed" not in row,
    )
