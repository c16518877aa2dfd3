"""Each check's headline. The terminal, summary.txt, JUnit, KTAP and the page all take it from here."""

from collections.abc import Sequence

from pmuvet.judge.inference.phrases import on_counters
from pmuvet.judge.model import JudgedCheck, JudgedTrial, Verdict
from pmuvet.measures.tries import Try
from pmuvet.report.words import wording
from pmuvet.report.words.comparison import by_manner, compare, share

DEVIATING = (Verdict.VIOLATED, Verdict.CONTRADICTED, Verdict.REPRODUCED)


def headline(judged: JudgedCheck) -> str:
    """What a verdict rests on: for a deviation, the observed and the expected value, and the tries."""
    return " ".join(filter(None, (describe_evidence(judged), limit_conclusion(judged))))


def limit_conclusion(judged: JudgedCheck) -> str:
    """Whether a driver's limit is still needed, which its verdict does not say."""
    return judged.analysis.text if judged.check.method == "limit" and judged.trials else ""


def describe_deviation(trial: JudgedTrial) -> str:
    """One trial in a sentence: `At period 64, 76 of about 304 PEBS records were lost, in all 48 tries.`"""
    return _capitalised(f"{_at_period(trial)}{wording.describe_recurring(trial)}.")


def describe_evidence(judged: JudgedCheck) -> str:
    """The headline without what a method adds to it."""
    decision = judged.decision
    deciding = [t for t in judged.trials if t.valid and t.decides and t.group.role in ("rule", "trigger")]
    deviating = [trial for trial in deciding if _counted(trial)] or [t for t in deciding if t.deviating]
    if decision.verdict in DEVIATING and deviating and decision.tally:
        own = [trial for trial in deviating if trial.check is judged.check] or deviating
        return _describe_deviations(judged, own, *decision.tally) + _note_contradiction(judged)
    if decision.verdict in (Verdict.HOLDS, Verdict.NOT_REPRODUCED) and deciding and not deviating:
        tries = sum(trial.total for trial in deciding if trial.check is judged.check)
        noun = "trigger try" if judged.check.kind == "erratum" else "try"
        return f"No deviation in {wording.plural(tries, noun)}."
    return decision.reason


def _counted(trial: JudgedTrial) -> list[Try]:
    """The tries that the verdict's tally counts."""
    explained = [each for each in trial.tries if each.explained] if trial.group.role == "trigger" else []
    return explained or [each for each in trial.tries if each.recurs]


def _describe_deviations(judged: JudgedCheck, trials: Sequence[JudgedTrial], times: int, total: int) -> str:
    """The tally is the verdict's own. Where the trials differ, the steadiest is given as an example."""
    example = max(trials, key=lambda trial: trial.deviating / trial.total)
    setting = _setting(example)
    peers = [trial for trial in trials if _setting(trial) == setting]
    tries = [each for trial in peers for each in _counted(trial) or trial.tries if each.effects]
    usual, *others = by_manner(example, tries)
    clause = _at_period(example) + compare(example, usual)
    name = example.group.fields.get("label") or f"event {example.group.event}"
    label = "" if name == f"period {example.trial.point.period}" else f" ({name})"
    kind = "trigger" if judged.check.kind == "erratum" else ""
    tally = share(times, total, kind)
    if others or len(peers) < len(trials):
        return _capitalised(f"{tally} deviate{'s' if times == 1 else ''}. For example, {clause}{label}.")
    # A fault that shows in every try of one trial must not pass for one that comes and goes.
    if times <= (own := sum(trial.total for trial in peers)) < total:
        where = _on_counters(peers)
        return _capitalised(f"{clause}, in {share(times, own)}{where}{label}. That is {tally} in this check.")
    return _capitalised(f"{clause}, in {tally}{label}.")


def _on_counters(deviating: Sequence[JudgedTrial]) -> str:
    """Empty unless their group ran on other counters too."""
    counters = {trial.trial.point.counter for trial in deviating}
    rest = {trial.point.counter for trial in deviating[0].group.trials.values()} - counters
    return f" {on_counters(deviating)}" if rest else ""


def _setting(trial: JudgedTrial) -> tuple[object, ...]:
    """Trials that share it expect the same. A method may expect something else of each."""
    point = trial.trial.point
    expected = frozenset(each.expected for each in trial.tries if not each.exits)
    return trial.group, point.period, point.turns, expected, trial.trial if trial.check.method else None


def _note_contradiction(judged: JudgedCheck) -> str:
    if judged.decision.verdict != Verdict.CONTRADICTED:
        return ""
    groups = (t.group for t in judged.shown if t.group.role in ("control", "workaround") and t.recurs)
    return next((f" But the {group.role} '{group.name}' deviates too." for group in groups), "")


def _at_period(trial: JudgedTrial) -> str:
    period = trial.trial.point.period
    return f"at period {period:,}, " if period else ""


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
