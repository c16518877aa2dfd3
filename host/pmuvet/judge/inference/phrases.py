"""Phrases that findings share."""

from collections.abc import Sequence

from pmuvet.base.fields import format_numbers
from pmuvet.judge.model import JudgedTrial
from pmuvet.log.scans import ANY_COUNTER


def name_counters(trials: Sequence[JudgedTrial]) -> str:
    counters = {trial.trial.point.counter for trial in trials}
    general = format_numbers(sorted(int(counter) for counter in counters if counter.isdigit()))
    return ",".join(filter(None, [general, *sorted(name for name in counters if not name.isdigit())]))


def on_counters(trials: Sequence[JudgedTrial]) -> str:
    known = [trial for trial in trials if trial.trial.point.counter != ANY_COUNTER]
    if not known:
        return "on counters that Linux chose"
    noun = "counters" if len({trial.trial.point.counter for trial in known}) > 1 else "counter"
    return f"on {noun} {name_counters(known)}" + (
        " and others that Linux chose" if len(known) < len(trials) else ""
    )


def name_span(values: range) -> str:
    return str(values[0]) if len(values) == 1 else f"{values[0]}..{values[-1]}"


def if_inexact(values: range) -> range | None:
    return values if len(values) > 1 else None
