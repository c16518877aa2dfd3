"""Gives each event of a survey its class."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median_low

from pmuvet.judge.model import Decision, JudgedTrial, Trials, Verdict
from pmuvet.judge.passes.exits import note_exits
from pmuvet.judge.passes.known import note_known
from pmuvet.judge.survey import formula
from pmuvet.judge.survey.consistency import own_tests, union_tests
from pmuvet.judge.survey.counted import Counted, tidy
from pmuvet.judge.survey.obstacles import is_wrong, refusal, some_of, trouble, undecided
from pmuvet.judge.survey_results import CLASSES, INCONCLUSIVE, REFUSED, JudgedEvent, Miss, Survey
from pmuvet.log.model import Check, Core
from pmuvet.log.scans import LIBRARY


def judge_events(_: Check, counted: Iterable[Counted], core: Core) -> tuple[Decision, Survey]:
    judged = {each.record: _judged(each, core) for each in counted}
    events = list(judged.values())
    for event, own in zip(events, union_tests(list(judged), events), strict=True):
        event.tests.extend(own)
    lost = sum(record.fields.get("skip") == "reset" for record in judged)
    return _decide(events, lost), Survey(events=sorted(events, key=lambda event: event.name.upper()))


def _decide(events: Sequence[JudgedEvent], lost: int) -> Decision:
    classes = Counter(event.category for event in events)
    tally = ", ".join(f"{name} {classes[name]}" for name in CLASSES if classes[name])
    summary = f"{len(events)} event{'' if len(events) == 1 else 's'}: {tally or 'none'}."
    if failing := sum(bool(event.failed) for event in events):
        summary += f" Events that fail a test of counters, siblings or rings: {failing}."
    if any(event.is_faulty for event in events):
        return Decision(Verdict.VIOLATED, summary)
    if lost:
        return Decision(
            Verdict.INCONCLUSIVE, f"{summary} The machine hung or reset while {lost} were counted."
        )
    if first := next((event for event in events if event.category == INCONCLUSIVE), None):
        return Decision(Verdict.INCONCLUSIVE, f"{summary} {first.name}: {first.evidence}")
    if classes[REFUSED] == len(events):
        return Decision(Verdict.INCONCLUSIVE, f"{summary} Nothing was counted.")
    if not any(event.category == "exact" or event.tests for event in events):
        return Decision(
            Verdict.NOT_APPLICABLE, f"{summary} No right count is known for any of them, and no test applied."
        )
    return Decision(Verdict.HOLDS, summary)


def _judged(counted: Counted, core: Core) -> JudgedEvent:
    record, trials = counted.record, counted.in_test(LIBRARY)
    errata = [name for name in record.fields.get("errata", "").split(",") if name]
    event = JudgedEvent(record.name, record.line, record.fields.get("quantity"), errata)
    readings = counted.readings
    if not readings and all(trial.trial.fault for trial in trials):
        return replace(event, evidence=_why_refused(counted))
    event = replace(event, readings=readings, tests=list(own_tests(counted, core)))
    judged = [each for each in trials if each.decides and each.has_expectation]
    if counted.counter in counted.silent and not any(a.known for each in judged for a in each.tries):
        event = replace(event, category=INCONCLUSIVE, evidence=counted.never_counted)
    elif wrong := [trial for trial in judged if is_wrong(trial, core)]:
        event = _miscounting(event, wrong, judged)
    elif why := undecided(trials, 1 if judged else 2, len(readings) + sum(not each.valid for each in trials)):
        event = replace(event, category=INCONCLUSIVE, evidence=why)
    else:
        event = _held_to_quantity(event, judged) if judged else _with_bands(_described(event), trials)
    event = _with_claim(_with_variation(event, trials), record.fields.get("claims"))
    return replace(event, evidence=event.evidence + note_known(trials, core) + note_exits(trials))


def _with_claim(event: JudgedEvent, claim: str | None) -> JudgedEvent:
    """The chip is held to the event's code. A name that says something else is the list's mistake."""
    if not claim:
        return event
    text = f"Its name says {claim}, but its code selects {event.quantity}: the list of events is at fault."
    return replace(event, category="miscounts", evidence=f"{text} {event.evidence}")


def _why_refused(counted: Counted) -> str:
    record = counted.record
    if "skip" in record.fields:
        return refusal(record.fields["skip"])
    cells = [cell for scan, own in record.scans if scan.test == LIBRARY for cell in own]
    return f"No kernel gave a count: {trouble(cells[0])}." if cells else "It has no counts."


def _misses(trials: Trials) -> list[Miss]:
    misses = []
    for trial in trials:
        turns, tries = trial.trial.point.turns or 1, [each for each in trial.tries if each.effects]
        errors = [each.deviation or 0 for each in tries for _ in range(each.times)]
        misses.append(
            Miss(trial.kernel, f"{(tries[0].expected or 0) / turns:g}", tidy(median_low(errors) / turns))
        )
    return misses


def _name_misses(misses: Sequence[Miss]) -> str:
    return f"In each turn it is out by {some_of([f'{each.out_by:+g} on {each.kernel}' for each in misses])}."


def _miscounting(event: JudgedEvent, wrong: Trials, judged: Trials) -> JudgedEvent:
    """Where some kernels are out in every try, a stray on another is not laid at that one's door."""
    throughout = [each for each in wrong if each.deviating == each.total and not each.tries[0].excess]
    excesses = [attempt.deviation or 0 for each in wrong for attempt in each.tries if attempt.excess]
    misses = _misses(throughout or [each for each in wrong if not any(a.excess for a in each.tries)])
    text = f"It should count {event.quantity}."
    if excesses:
        text += f" Each window is out by {median_low(excesses):+}, whatever its length."
    if misses:
        text += f" {_name_misses(misses)}"
    if not throughout:
        deviating, total = sum(each.deviating for each in wrong), sum(each.total for each in judged)
        text += f" {deviating} of {total} tries are wrong."
    if event.errata:
        text += f" The maker's list of events names these errata for it: {', '.join(event.errata)}."
    return replace(event, category="miscounts", evidence=text, misses=misses)


def _held_to_quantity(event: JudgedEvent, judged: Trials) -> JudgedEvent:
    """For an event in which no deviation recurs."""
    if raised := [each for each in judged if all(attempt.known == "faults" for attempt in each.tries)]:
        misses = _misses(raised)
        text = f"It counts {event.quantity}, and {misses[0].out_by:g} more for each fault."
        return replace(event, category="follows_interrupts", evidence=text, misses=misses)
    if strays := sum(attempt.times for each in judged for attempt in each.tries if attempt.deviation):
        text = (
            f"It equals {event.quantity}, except in {strays} of {sum(each.total for each in judged)} tries."
        )
        return replace(event, category="varies", evidence=text)
    if any(attempt.expected for each in judged for attempt in each.tries):
        return replace(
            event, category="exact", evidence=f"It equals {event.quantity} on all {len(judged)} kernels."
        )
    return replace(
        event, category="silent", evidence=f"It read 0, and no kernel that ran has {event.quantity}."
    )


def _described(event: JudgedEvent) -> JudgedEvent:
    readings = event.readings
    if any(each.steady is None for each in readings):
        return replace(event, category="varies")
    if not any(each.steady for each in readings):
        text = f"It read 0 on all {len(readings)} kernels. Perhaps none of them does what it counts."
        return replace(event, category="silent", evidence=text)
    factors = formula.fit(readings)
    fitted = formula.describe(factors) if factors else None
    text = f"It equals {fitted}." if fitted else "No simple formula fits."
    return replace(
        event,
        category="follows_interrupts" if factors and "faults" in factors else "repeatable",
        formula=fitted,
        evidence=f"All tries agree on each of {len(readings)} kernels. {text}",
    )


def _with_bands(event: JudgedEvent, trials: Trials) -> JudgedEvent:
    """No real chip has confirmed a band, so leaving one is shown and changes no class."""
    banded = [each for each in trials if each.trial.item and event.quantity in each.trial.item.bands]
    if not banded:
        return event
    outside = [each for each in banded if each.valid and each.deviating == each.total]
    misses = [
        miss._replace(expected=_name_band(each, event))
        for miss, each in zip(_misses(outside), outside, strict=True)
    ]
    text = f"It is in the expected range for {event.quantity} on all {len(banded)} kernels that declare one."
    if misses:
        text = (
            f"It is outside the expected range for {event.quantity}, but that range is only a guess. "
            f"{_name_misses(misses)}"
        )
    return replace(event, evidence=f"{event.evidence} {text}".strip(), misses=misses)


def _name_band(trial: JudgedTrial, event: JudgedEvent) -> str:
    least, most = trial.trial.item.bands[event.quantity or ""] if trial.trial.item else (0, 0)
    return f"{least:g}..{most:g}"


def _with_variation(event: JudgedEvent, trials: Trials) -> JudgedEvent:
    """Whatever its class. What a guest's exits add is no variation of the event."""
    with_exits = {trial.kernel for trial in trials if any(attempt.exits for attempt in trial.tries)}
    spreads = {
        item.name: (counts[-1] - counts[0]) / item.turns
        for item, counts in event.readings
        if counts[0] != counts[-1] and item.name not in with_exits
    }
    if not spreads:
        return event
    widest = max(spreads, key=spreads.__getitem__)
    text = (
        f"Its tries differ on {len(spreads)} of {len(event.readings)} kernels; "
        f"most on {widest}, by {tidy(spreads[widest]):g} in each turn."
    )
    return replace(event, spread=tidy(spreads[widest]), evidence=f"{event.evidence} {text}".strip())
