"""What a run's verdicts leave unsaid, above all its lost coverage. Every form of report lists these."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pmuvet.base.fields import parse_tally
from pmuvet.judge.model import Expectation, JudgedCheck, JudgedTrial, Run, Verdict
from pmuvet.judge.skips import why_skipped
from pmuvet.log.model import Group
from pmuvet.report.words import machine
from pmuvet.report.words.disturbances import add_up, describe_causes, late, late_events, storms
from pmuvet.report.words.resets import describe_redone, describe_reset, resets
from pmuvet.report.words.traps import describe_fault
from pmuvet.report.words.widgets import span
from pmuvet.report.words.wording import conclusion, describe_readings, name_check, plural


class Kind(StrEnum):
    """The gravest comes first."""

    UNMET = "unmet"
    PROCESSOR = "processor"
    HANG = "hang"
    UNEXPECTED_PASS = "unexpected_pass"
    EXCEPTION = "exception"
    STORM = "storm"
    LATE = "late"
    INVALID = "invalid"
    SKIPPED = "skipped"
    PARTIAL = "partial"
    READINGS = "readings"
    REDONE = "redone"


_NOUNS = {
    Kind.UNMET: "unmet requirement",
    Kind.PROCESSOR: "unstarted processor",
    Kind.HANG: "hang",
    Kind.UNEXPECTED_PASS: "unexpected pass",
    Kind.EXCEPTION: "aborted trial",
    Kind.STORM: "interrupt storm",
    Kind.LATE: "late interrupt",
    Kind.INVALID: "invalid try",
    Kind.SKIPPED: "skipped check",
    Kind.PARTIAL: "partly run check",
    Kind.READINGS: "nonzero reading",
    Kind.REDONE: "repeated try",
}


class RunWarning(NamedTuple):
    kind: Kind
    number: int
    """Of the things that its kind names."""
    checks: list[str]
    """Empty if it is about the whole run."""
    text: str


def warnings(run: Run) -> list[RunWarning]:
    found = [
        *_unmet(run),
        *_processors(run),
        *_hangs(run),
        *unexpected_passes(run),
        *_skipped(run),
        *_redone(run),
    ]
    for judged in run.checks:
        for kind, describe in _OF_A_CHECK.items():
            if said := describe(judged):
                text = f"{name_check(run, judged)}: {said[1]}"
                found.append(RunWarning(kind, said[0], [judged.check.id], text))
    return sorted(found, key=lambda warning: list(Kind).index(warning.kind))


def in_brief(found: Sequence[RunWarning]) -> str:
    """Such as `1 hang, 324 late interrupts`."""
    totals = add_up({warning.kind: warning.number} for warning in found)
    return ", ".join(plural(number, _NOUNS[Kind(kind)]) for kind, number in totals.items())


def answer(run: Run, found: Sequence[RunWarning]) -> str:
    """The conclusion, which never stands without its warnings."""
    return f"{conclusion(run)} Warnings: {in_brief(found)}." if found else conclusion(run)


def _unmet(run: Run) -> Iterator[RunWarning]:
    undecided = (Verdict.INCONCLUSIVE, Verdict.NOT_APPLICABLE)
    for name in run.unmet:
        own = (each.decision for each in run.checks if each.check.id == name)
        reasons = dict.fromkeys(decision.reason for decision in own if decision.verdict in undecided)
        why = " ".join(reasons) or "The log does not hold it."
        yield RunWarning(Kind.UNMET, 1, [name], f"{name} is required, and reached no verdict. {why}")


def unexpected_passes(run: Run) -> Iterator[RunWarning]:
    passed = (each for each in run.checks if run.expectation(each) == Expectation.UNEXPECTED_PASS)
    for name, verdict in {each.check.id: each.decision.verdict for each in passed}.items():
        text = f"{name}: unexpected pass. Its verdict is {verdict}, but --expect lists {run.expected[name]}."
        yield RunWarning(Kind.UNEXPECTED_PASS, 1, [name], text)


def _processors(run: Run) -> Iterator[RunWarning]:
    listed, started = machine.processors(run.boot)
    if started < listed:
        text = f"{listed - started} of {listed} processors did not start, so nothing was measured there."
        yield RunWarning(Kind.PROCESSOR, listed - started, [], text)


def _hangs(run: Run) -> Iterator[RunWarning]:
    for trial in resets(run):
        yield RunWarning(Kind.HANG, 1, [trial.check.id], describe_reset(trial))


def _skipped(run: Run) -> Iterator[RunWarning]:
    """A check for other processors is no loss, unless nothing else ran."""
    by_reason: dict[str, list[JudgedCheck]] = defaultdict(list)
    nothing_ran = not any(each.trials for each in run.checks)
    for each in run.checks:
        is_foreign = each.check.is_foreign or not _for_this_processor(each)
        if _is_skipped(each) and (nothing_ran or not is_foreign):
            by_reason[each.decision.reason].append(each)
    for reason, checks in by_reason.items():
        ids = list(dict.fromkeys(each.check.id for each in checks))
        names = ", ".join(name_check(run, each) for each in checks)
        yield RunWarning(Kind.SKIPPED, len(ids), ids, f"Skipped: {names}. {reason}")


def _for_this_processor(judged: JudgedCheck) -> bool:
    """A check's groups may be for features that exclude each other, such as the three kinds of LBR."""
    return {group.skip for group in judged.check.own_groups} != {"feature"}


def _is_skipped(judged: JudgedCheck) -> bool:
    return judged.decision.verdict == Verdict.NOT_APPLICABLE and not (judged.trials or judged.survey)


def _redone(run: Run) -> Iterator[RunWarning]:
    if number := sum(each.trial.redone.total() for each in run.trials):
        yield RunWarning(Kind.REDONE, number, [], describe_redone(run))


_Said = tuple[int, str] | None
"""A number, and the sentence that gives it."""


def _exceptions(judged: JudgedCheck) -> _Said:
    faults = [each.trial.fault for each in judged.trials if each.trial.fault and not each.trial.was_reset]
    if not faults:
        return None
    others = ", among other causes" if len(set(faults)) > 1 else ""
    return len(faults), f"{plural(len(faults), 'trial')} ended early: {describe_fault(faults[0])}{others}."


def _storms(judged: JudgedCheck) -> _Said:
    struck = list(filter(storms, judged.trials))
    if not struck:
        return None
    number = sum(map(storms, struck))
    return number, (
        f"an interrupt storm in {plural(number, 'try')}, at {_periods(struck)}. "
        "Interrupts kept coming until the runner stopped the counter."
    )


def _periods(trials: Sequence[JudgedTrial]) -> str:
    periods = {trial.trial.point.period for trial in trials}
    return f"period{'s' * (len(periods) > 1)} {span(periods)}"


def _late(judged: JudgedCheck) -> _Said:
    struck = list(filter(late, judged.trials))
    if not struck:
        return None
    number, seen = sum(map(late, struck)), sum(trial.trial.totals["seen"] for trial in judged.trials)
    text = f"{number} of {plural(seen, 'interrupt')} came late, after the window had closed."
    if any(events := [end for trial in struck for end in late_events(trial.trial)]):
        text += f" By then {span(events)} events had passed since the overflow."
    if wait := max(trial.trial.late_ns or 0 for trial in struck):
        text += f" The latest came {wait} ns after the window."
    return number, text


def _invalid(judged: JudgedCheck) -> _Said:
    invalid = add_up(trial.trial.invalid for trial in judged.trials)
    if not invalid:
        return None
    text = f"invalid tries: {describe_causes(invalid)}."
    if empty := sum(not trial.valid and not trial.trial.fault for trial in judged.trials):
        text += f" No try is valid in {empty} of its {plural(len(judged.trials), 'trial')}."
    return invalid.total(), text


def _partial(judged: JudgedCheck) -> _Said:
    groups = judged.check.own_groups
    skipped = [group for group in groups if group.skip and group.skip != "feature"]
    left_out = sum(_left_out(group.fields.get("left_out", "")) for group in groups)
    if _is_skipped(judged) or not (skipped or left_out):
        return None
    parts = []
    if skipped:
        reasons = " ".join(dict.fromkeys(why_skipped([group]) for group in skipped))
        parts.append(f"{len(skipped)} of its {plural(len(groups), 'group')} did not run. {reasons}")
    if left_out:
        parts.append(f"Linux could not run {plural(left_out, 'trial')} of the groups that ran.")
    return 1, " ".join(parts)


def _left_out(field: str) -> int:
    try:
        return sum(parse_tally(field).values())
    except ValueError:
        return 0


def _counts_its_edges(group: Group) -> bool:
    """A window in ring 3 opens and closes in ring 0, and a band leaves room for a few events."""
    return group.fields.get("ring") == "3" or "band" in group.fields


def _readings(judged: JudgedCheck) -> _Said:
    """Only the difference of two windows is judged, so a rule that expects 0 can hold though both count."""
    struck = [
        trial
        for trial in judged.trials
        if (
            trial.is_plain
            and trial.measure.counts_events
            and not _counts_its_edges(trial.group)
            and any(each.expected == each.observed == 0 and each.numbers[0] for each in trial.tries)
        )
    ]
    if not struck:
        return None
    return len(struck), (
        f"in {plural(len(struck), 'trial')} the loop itself counts 0, as expected, "
        f"but the short/long windows read {describe_readings(struck)}."
    )


_OF_A_CHECK = {
    Kind.EXCEPTION: _exceptions,
    Kind.STORM: _storms,
    Kind.LATE: _late,
    Kind.INVALID: _invalid,
    Kind.PARTIAL: _partial,
    Kind.READINGS: _readings,
}
