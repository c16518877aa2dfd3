"""Says from a run's verdicts whether each of Linux's workarounds is still needed (docs/drivers.md)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pmuvet.judge.model import JudgedCheck, Run, Verdict
from pmuvet.log.source import hypervisor_of
from pmuvet.plan.checks import shipped_check
from pmuvet.processors.catalogue import find_processor
from pmuvet.processors.workarounds import Workaround, linux_workarounds

NOT_ENOUGH, NEEDED, UNDECIDED, NO_EVIDENCE = ANSWERS = (
    "not enough",
    "still needed",
    "undecided",
    "no evidence",
)
"""The gravest first."""


class Need(NamedTuple):
    name: str
    answer: str
    checks: list[str]
    """Those that give the answer."""
    tries: int
    """Without the workaround; or for late interrupts, all interrupts."""


def needs(run: Run) -> Iterator[Need]:
    """Under Linux or a hypervisor, their own workarounds are in force."""
    if run.boot.runner == "linux" or hypervisor_of(run.boot):
        return
    for workaround in linux_workarounds():
        own = [each for each in run.checks if _is_for(workaround, each)]
        if need := (_by_lateness if workaround.late else _by_errata)(workaround, own):
            yield need


def _is_for(workaround: Workaround, judged: JudgedCheck) -> bool:
    if not workaround.late and judged.check.id not in workaround.checks:
        return False
    processor = find_processor(judged.core.fields.get("name", ""))
    return processor is not None and processor.is_among(workaround.cpus)


def _answer(judged: JudgedCheck) -> str:
    verdict = judged.decision.verdict
    failing = {each.group.role for each in judged.trials if each.recurs}
    if verdict == Verdict.CONTRADICTED and "control" not in failing:
        return NOT_ENOUGH
    return {Verdict.REPRODUCED: NEEDED, Verdict.NOT_REPRODUCED: NO_EVIDENCE}.get(verdict, UNDECIDED)


def _by_errata(workaround: Workaround, own: Sequence[JudgedCheck]) -> Need | None:
    """One erratum is enough to need it, and all must have been tried to say that none was seen."""
    ran = [each for each in own if each.decision.verdict != Verdict.NOT_APPLICABLE]
    if not ran:
        return None
    answer = min(map(_answer, ran), key=ANSWERS.index)
    if answer == NO_EVIDENCE and (untried := _untried(workaround, ran)):
        return Need(workaround.name, UNDECIDED, untried, 0)
    deciding = [each for each in ran if _answer(each) == answer]
    tries = sum(each.decision.rate.tries for each in deciding if each.decision.rate)
    return Need(workaround.name, answer, list(dict.fromkeys(each.check.id for each in deciding)), tries)


def _untried(workaround: Workaround, ran: Sequence[JudgedCheck]) -> list[str]:
    """Its other errata that are for this processor."""
    processor = find_processor(ran[0].core.fields.get("name", ""))
    others = sorted(set(workaround.checks) - {each.check.id for each in ran})
    return [
        name for name in others if processor and processor.is_among(shipped_check(name).file.strings("cpus"))
    ]


def _by_lateness(workaround: Workaround, own: Sequence[JudgedCheck]) -> Need | None:
    totals = [
        (each.check.id, trial.trial.totals)
        for each in own
        for trial in each.trials
        if not trial.measure.uses_pebs
    ]
    if not (seen := sum(total["seen"] for _, total in totals)):
        return None
    late = [name for name, total in totals if total["late"]]
    names = late or [name for name, total in totals if total["seen"]]
    return Need(workaround.name, NEEDED if late else NO_EVIDENCE, list(dict.fromkeys(names)), seen)
