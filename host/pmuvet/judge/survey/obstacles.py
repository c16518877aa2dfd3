"""Why a scan's trials give no count, or no verdict."""

from collections import Counter

from pmuvet.judge.measured import name_causes
from pmuvet.judge.model import JudgedTrial, Trials
from pmuvet.judge.passes.other_causes import undecided_by_other_cause
from pmuvet.judge.positive_controls import unsettled
from pmuvet.judge.skips import why_needed
from pmuvet.log.model import Core
from pmuvet.log.scans import Cell

_REFUSALS = {
    "msr": "Writing its event select raised an exception.",
    "counter": "No counter that may count it is free.",
    "reset": "The machine hung or reset while it was being counted.",
}
_VECTORS = {
    "!6": "the processor lacks it (#UD)",
    "!13": "it raised #GP",
    "!12": "it left the stack pointer invalid (#SS)",
    "!14": "it touched memory that is not its own (#PF)",
    "!timeout": "it did not end",
}
_MOST_NAMED = 6


def refusal(skip: str) -> str:
    return _REFUSALS.get(skip) or why_needed(skip)


def trouble(cell: Cell) -> str:
    if cell.trouble.startswith("!"):
        return _VECTORS.get(cell.trouble, f"it raised exception {cell.trouble[1:]}")
    return "this runner cannot run it" if cell.trouble == "." else "too few of its tries were valid"


def is_wrong(trial: JudgedTrial, core: Core) -> bool:
    """A published erratum explains a wrong count, which is of no more use for that."""
    errata = [each.id for each in core.facts.known if each.is_erratum]
    return any(attempt.recurs or attempt.known in errata for attempt in trial.tries)


def undecided(trials: Trials, least_tries: int = 1, ran: int = 0) -> str:
    """For trials in which no deviation recurs. Empty if they are evidence enough.

    `ran` is the number of cells, if some have no trial.
    """
    if lost := [trial for trial in trials if trial.total < least_tries and not trial.trial.fault]:
        causes = sum((trial.trial.invalid for trial in lost), Counter[str]())
        names = some_of([trial.trial.item.form or trial.kernel for trial in lost if trial.trial.item])
        share = f"{len(lost)} of {ran or len(trials)}"
        return f"Too few tries were valid on {share} ({names}): {name_causes(causes)}."
    deciding = [trial for trial in trials if trial.decides]
    if decision := undecided_by_other_cause(deciding) or unsettled(deciding):
        open_ones = (trial for trial in deciding if undecided_by_other_cause([trial]) or unsettled([trial]))
        names = some_of([trial.trial.item.form or trial.kernel for trial in open_ones if trial.trial.item])
        return f"On {names}: {decision.reason[: decision.reason.index('. ')]}."
    return ""


def some_of(names: list[str], most: int = _MOST_NAMED) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
