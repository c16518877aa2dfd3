"""The answer at a glance. The terminal, summary.txt, JUnit and the page all take their words from here."""

from pmuvet.judge.model import JudgedCheck, Verdict
from pmuvet.report import wording

_WRONG = (Verdict.VIOLATED, Verdict.CONTRADICTED, Verdict.REPRODUCED)


def gist(judged: JudgedCheck) -> str:
    """What a verdict rests on, in a few words with their number."""
    return " ".join(filter(None, (_evidence(judged), limit_conclusion(judged))))


def limit_conclusion(judged: JudgedCheck) -> str:
    """Whether a driver's limit is still needed, which its verdict does not say."""
    return judged.analysis.text if judged.check.method == "limit" and judged.trials else ""


def _evidence(judged: JudgedCheck) -> str:
    verdict = judged.decision.verdict
    sizes = {alike[0]: len(alike) for alike in judged.alike}
    deciding = [trial for trial in sizes if trial.valid and trial.group.role in ("rule", "trigger")]
    deviating = [trial for trial in deciding if trial.recurs] or [each for each in deciding if each.deviating]
    if verdict in _WRONG and deviating:
        worst = max(deviating, key=lambda trial: trial.deviating / trial.total)
        return f"{wording.describe_recurring(worst)} ({worst.group.name})."
    if verdict in (Verdict.HOLDS, Verdict.NOT_REPRODUCED) and deciding and not deviating:
        tries = sum(trial.total * sizes[trial] for trial in deciding)
        return f"No deviation in {wording.plural(tries, 'try')}."
    return judged.decision.reason
