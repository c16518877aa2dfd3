"""The checks of `survey --replay`: the check `replay` once for each event, and their survey."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pmuvet.base.errors import UsageError
from pmuvet.events.names import matching_names
from pmuvet.plan.checks import CheckFile, shipped_check
from pmuvet.plan.compiler import fitted_lines
from pmuvet.plan.fitting import Fit, fit_shipped
from pmuvet.plan.own_kernels import blob_lines
from pmuvet.plan.resolve import resolve_event
from pmuvet.plan.surveys import event_survey
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor

_USUAL = "conditional"
"""What rr counts (its src/PerfCounters.cc, PMU_TICKS_RCB)."""
_LATEST_CODES = {"intel": "r11c4", "amd": "r00d1"}
"""Its codes there for Sapphire Rapids and Zen 5, which are tried on a chip that pmuvet does not know."""
_QUANTITIES = ("instructions", "branches", "conditional", "taken", "unknown")
_MOST_EVENTS = 8


def replay_survey(
    processors: Sequence[Processor], patterns: Sequence[str], for_stick: Collection[int]
) -> list[str]:
    """With no pattern, for the usual event."""
    patterns = patterns or [_usual_event(processors)]
    survey = event_survey(processors, patterns, for_stick)
    return [*_checks(processors, patterns), *survey]


def _usual_event(processors: Sequence[Processor]) -> str:
    if any(_USUAL in generic_events(each) for each in processors):
        return _USUAL
    for processor in processors:
        if not processor.known and processor.driver in _LATEST_CODES:
            return _LATEST_CODES[processor.driver]
    raise UsageError("pmuvet knows no count of conditional branches on this processor; give --events")


def _checks(processors: Sequence[Processor], patterns: Sequence[str]) -> list[str]:
    takers: dict[str, list[Processor]] = {}
    for processor in processors:
        for name in matching_names(processor, patterns):
            takers.setdefault(name, []).append(processor)
    if len(takers) > _MOST_EVENTS:
        raise UsageError(f"--replay takes up to {_MOST_EVENTS} events, and --events matches {len(takers)}")
    shipped = shipped_check("replay")
    lines = blob_lines(shipped.own_kernels)
    for number, (name, own) in enumerate(takers.items(), 1):
        check = replace(shipped, id=f"replay-{number}") if number > 1 else shipped
        lines += fitted_lines(check, {each.name: _fit(check, name, each) for each in own})
    return lines


def _fit(check: CheckFile, name: str, processor: Processor) -> Fit:
    """An event of unknown meaning is taken for the usual one, and the judge is told so."""
    counts = resolve_event(name, processor, ["user"]).counts
    if counts not in _QUANTITIES:
        raise UsageError(f"--replay is for counts of instructions or branches, and {name} counts {counts}")
    expect = _USUAL if counts == "unknown" else counts
    trials = [
        replace(each, events=[name], expect=expect) if each.expect is None else each for each in check.trials
    ]
    fit = fit_shipped(replace(check, trials=trials), [processor], [processor.name])[processor.name]
    for _, group in fit.groups:
        if counts == "unknown" and group.trials.expect == expect:
            group.notes["judge"] = "assumed"
    return fit
