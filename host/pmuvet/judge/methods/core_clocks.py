"""The three CORE_CLKS formulas of Intel's top-down metrics, against the core's true cycles.

The measuring thread runs throughout, so its fixed cycle counter is the core's. A trial counts THREAD, then
the true cycles, THREAD_ANY, ONE_THREAD_ACTIVE and REF_XCLK, then the same four as the sibling's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pmuvet.judge.methods.method import marked_wrong
from pmuvet.judge.model import Analysis, Decision, Figure, JudgedTrial, Trials, Verdict
from pmuvet.log.model import Check
from pmuvet.measures.tries import Try

FORMULAS = ("thread", "any", "ratio")
_NAMES = {"thread": "THREAD", "any": "THREAD_ANY/2", "ratio": "THREAD/2*(1+ONE/REF)"}
# Handshakes, and a clock that changes speed when a sibling halts, blur the edges of a window.
_BAND = 0.02
# Each of the four readings behind a ratio of slopes can be out by one slow tick, on either thread.
_TICKS = 8


class _Thread(NamedTuple):
    thread: int
    any: int
    alone: int
    reference: int

    def estimate(self, formula: str) -> float:
        if formula != "ratio":
            return self.thread if formula == "thread" else self.any / 2
        # A thread that hardly ran has a ratio of noise, which its few cycles then make harmless.
        alone = min(max(self.alone / self.reference, 0), 1) if self.reference > 0 else 0
        return self.thread / 2 * (1 + alone)


@dataclass(frozen=True)
class _Error:
    scope: str
    formula: str
    error: float
    band: float
    chosen: bool

    @property
    def is_wrong(self) -> bool:
        return self.chosen and abs(self.error) > self.band


def choose(smt_on: bool, core_wide: bool) -> str:
    """As perf's `#SMT_on` and `#core_wide` do."""
    return "thread" if not smt_on else "any" if core_wide else "ratio"


def _errors(trial: JudgedTrial, attempt: Try) -> Iterator[_Error]:
    counts = trial.measure.slopes(attempt)
    if len(counts) not in (5, 9):
        return
    true = counts.pop(1)
    own, *siblings = (_Thread(*counts[start : start + 4]) for start in range(0, len(counts), 4))
    band = _BAND + _TICKS * trial.trial.pieces / max(own.reference, 1)
    smt_on = trial.trial.point.sibling != "none"
    # One thread's due is the cycles that it had alone, and half of those that it shared.
    scopes = [("core", [own, *siblings], float(true))]
    scopes += [("thread", [own], true - sibling.thread / 2) for sibling in siblings]
    for scope, threads, due in scopes:
        for formula in FORMULAS:
            error = sum(thread.estimate(formula) for thread in threads) / due - 1 if due > 0 else -1
            chosen = formula == choose(smt_on, len(threads) == 1 + smt_on)
            yield _Error(scope, formula, error, band if own.reference > 0 else 0, chosen)


def mark(trials: Trials) -> Iterator[JudgedTrial]:
    for trial in trials:
        yield marked_wrong(
            trial, (each for each in trial.tries if any(error.is_wrong for error in _errors(trial, each)))
        )


def compare(trial: JudgedTrial, attempt: Try) -> str | None:
    wrong = [error for error in _errors(trial, attempt) if error.is_wrong]
    if not (worst := max(wrong, key=lambda error: abs(error.error), default=None)):
        return None
    return (
        f"the formula {_NAMES[worst.formula]} gave {1 + worst.error:.1%} of the {worst.scope}'s cycles "
        f"where 100% was expected, to within {worst.band:.1%}"
    )


def obstacle(check: Check, trials: Trials) -> Decision | None:
    deciding = (trial for trial in trials if trial.group.role != "probe")
    if any(error.chosen for trial in deciding for each in trial.tries for error in _errors(trial, each)):
        return None
    return Decision(Verdict.INCONCLUSIVE, "No valid trial has all the counts that the formulas need.")


def describe(trials: Trials) -> Analysis:
    """Each error is the largest of any try, on either thread."""
    worst: dict[tuple[str, int, str], _Error] = {}
    for trial in trials:
        for attempt in trial.tries:
            for error in _errors(trial, attempt):
                key = error.scope, trial.trial.point.share or 0, error.formula
                worst[key] = max(worst.get(key, error), error, key=lambda each: abs(each.error))
    if not worst:
        return Analysis()
    rows = [
        [
            "both threads" if scope == "core" else "one thread",
            f"{share}%",
            *(f"{'*' * e.chosen}{e.error:+.1%}" for e in (worst[scope, share, f] for f in FORMULAS)),
        ]
        for scope, share in sorted({key[:2] for key in worst})
    ]
    points = [
        {
            "scope": e.scope,
            "overlap": key[1],
            "formula": e.formula,
            "error": round(e.error, 5),
            "chosen": e.chosen,
        }
        for key, e in sorted(worst.items())
    ]
    band = max(error.band for error in worst.values())
    text = (
        f"The formula that perf would choose (*) must be right to within {band:.1%}. The others are "
        "known to be wrong for some shares of time in which both siblings run."
    )
    groups = trials[0].check.groups.values()
    planned = {trial.point.share or 0 for group in groups for trial in group.trials.values()}
    if missing := sorted(planned - {share for _, share, _ in worst}):
        text += f" No try was valid at an overlap of {' or '.join(f'{share}%' for share in missing)}."
    return Analysis(
        text,
        [Figure(["measured", "overlap", *_NAMES.values()], rows, numeric=4)],
        {"band": round(band, 5), "formulas": _NAMES, "errors": points},
    )
