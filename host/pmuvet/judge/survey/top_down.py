"""The identities of the top-down tree, and the tree on each kernel that is meant to have one bottleneck."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pmuvet.judge.survey.metric_counts import AsMeasured, OnPaper
from pmuvet.judge.survey_results import Tree
from pmuvet.metrics.answers import Share, shares
from pmuvet.metrics.expressions import Node
from pmuvet.metrics.model import Metric
from pmuvet.metrics.situations import BUSY

_MEASURED_SLACK = 0.05
"""IA32_PERF_METRICS has 8 bits for a share, and each event has its own windows."""
FIELDS = ("retiring_slots", "speculation_slots", "front_end_slots", "back_end_slots")


class Member(NamedTuple):
    metric: Metric
    formula: Node
    is_estimate: bool
    """It rests on events that count no slots."""


class Tested(NamedTuple):
    """An identity in one situation."""

    members: Sequence[Member]
    at: int
    breach: str = ""


Family = Mapping[str, Member]
"""One table's metrics, by the names of their shares."""
_Shares = Mapping[str, float]


def identities(family: Family, counts: OnPaper) -> Iterator[Tested]:
    slack = _MEASURED_SLACK if isinstance(counts, AsMeasured) else 1e-9
    for at, (_, mode, quantities) in enumerate(counts.situations):
        is_microcoded = "loads" not in quantities or quantities["faults"]
        if is_microcoded or not mode.is_core_wide:
            continue
        known = _shares(family, counts, at)
        for test in (*_ranges(family, known, at, slack), *_sums(family, known, at, slack)):
            if not isinstance(counts, AsMeasured) or all(
                counts.is_steady(each.formula, at) for each in test.members
            ):
                yield test


def _shares(family: Family, counts: OnPaper, at: int) -> _Shares:
    return {
        name: value / (100 if member.metric.is_percent else 1)
        for name, member in family.items()
        if (value := counts.value(member.formula)[at]) is not None and math.isfinite(value)
    }


def _ranges(family: Family, known: _Shares, at: int, slack: float) -> Iterator[Tested]:
    for name, share in known.items():
        if not family[name].is_estimate:
            is_out = not -slack <= share <= 1 + slack
            yield Tested([family[name]], at, f"It gives {share:.0%} of the slots" if is_out else "")


def _sums(family: Family, known: _Shares, at: int, slack: float) -> Iterator[Tested]:
    for parent in dict.fromkeys(each.parent for each in shares()):
        names = [each.name for each in _children(parent) if each.name in family or not each.is_optional]
        whole = known.get(parent) if parent else 1
        if whole is None or not known.keys() >= set(names):
            continue
        # Where an estimate overshoots, the formula for the rest may cut off what is below 0.
        if any(family[name].is_estimate and not 0 <= known[name] <= whole for name in names):
            continue
        total, members = sum(known[name] for name in names), [family[name] for name in names]
        due = f"the {whole:.1%} of {family[parent].metric.name}" if parent else "100%"
        text = f"{' + '.join(each.metric.name for each in members)} gives {total:.1%}, not {due}"
        yield Tested(members, at, text if abs(total - whole) > slack else "")


def register_breaches(counts: AsMeasured) -> dict[int, str]:
    """The situations in which the first four fields of IA32_PERF_METRICS do not add up to the slots."""
    breaches = {}
    for at, (_, _, quantities) in enumerate(counts.situations):
        if quantities.get("slots") and quantities.keys() >= set(FIELDS):
            total = sum(map(quantities.__getitem__, FIELDS)) / quantities["slots"]
            if abs(total - 1) > _MEASURED_SLACK:
                breaches[at] = (
                    f"The first four fields of IA32_PERF_METRICS add up to {total:.0%} of the slots"
                )
    return breaches


def trees(table: str, family: Family, counts: AsMeasured) -> Iterator[Tree]:
    places = {each.kernel: at for at, each in enumerate(counts.situations) if each.mode != BUSY}
    for meant in shares():
        for kernel in filter(places.__contains__, meant.kernels):
            known = {name: round(share, 4) for name, share in _shares(family, counts, places[kernel]).items()}
            if first := _largest("", known):
                largest = _largest(first, known) or first
                yield Tree(table, kernel, meant.name, largest, known, largest in (meant.name, meant.parent))


def _children(parent: str) -> list[Share]:
    return [each for each in shares() if each.parent == parent]


def _largest(parent: str, known: _Shares) -> str | None:
    names = [each.name for each in _children(parent) if not each.is_optional]
    return max(names, key=known.__getitem__) if names and known.keys() >= set(names) else None
