"""Phrases that findings share."""

from collections.abc import Sequence

from pmuvet.fields import format_numbers
from pmuvet.judge.model import JudgedTrial


def name_counters(trials: Sequence[JudgedTrial]) -> str:
    counters = {trial.trial.point.counter for trial in trials}
    general = format_numbers(sorted(int(counter) for counter in counters if counter.isdigit()))
    return ",".join(filter(None, [general, *sorted(name for name in counters if not name.isdigit())]))


def name_span(values: range) -> str:
    return str(values[0]) if len(values) == 1 else f"{values[0]}..{values[-1]}"


def if_inexact(values: range) -> range | None:
    return values if len(values) > 1 else None
