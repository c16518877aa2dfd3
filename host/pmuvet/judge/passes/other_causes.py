"""What else than the PMU could have caused a deviation."""

import re
from collections.abc import Iterator, Sequence

from pmuvet.judge.model import Context, Decision, JudgedTrial, Trials, Verdict, updated
from pmuvet.judge.passes.recurrence import find_recurrence
from pmuvet.kernels.declarations import QUANTITIES
from pmuvet.log.model import Core
from pmuvet.measures.count import WINDOW_COST
from pmuvet.measures.tries import Effect, Try

_MOST_IN_A_GAP = 1 << 20
"""More events than a processor retires in the microseconds that a window may run over unnoticed."""
_DISTURBERS = {
    "smi": "SMIs, which pmuvet cannot rule out on this processor",
    "nmi": "NMIs from elsewhere, which this processor does not tell from a counter's",
    "interrupt": "interrupts, which the runner could not see",
}


def find_other_causes(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    """Takes out of the evidence the recurring deviations that the trial cannot pin on the chip.

    What is left must then recur without them.
    """
    questioned = (_questioned(trial, context.core) for trial in trials if trial.recurs)
    if ambiguous := [trial for trial in questioned if any(attempt.other_cause for attempt in trial.tries)]:
        yield from ambiguous
        yield from find_recurrence(updated(trials, ambiguous), context)


def _questioned(trial: JudgedTrial, core: Core) -> JudgedTrial:
    # A script has all the counters to itself and is not timed, so only the SMI count can watch it.
    exposed = not core.counts_smis and (core.saw_smis or trial.measure.takes_script or _is_long(trial, core))

    def question(attempt: Try) -> Try:
        if not attempt.recurs or attempt.is_claimed:
            return attempt
        if _is_undeclared(trial, attempt):
            return attempt._replace(other_cause="counts", recurs=False, undecided=True)
        if exposed and _has_jumped(trial, attempt):
            return attempt._replace(other_cause="smi", recurs=False, undecided=True)
        return attempt

    return trial.revised(question)


def undecided_by_other_cause(trials: Trials) -> Decision | None:
    ambiguous = [(trial, attempt) for trial in trials for attempt in trial.tries if attempt.other_cause]
    if not ambiguous:
        return None
    trial, attempt = ambiguous[0]
    if attempt.other_cause == "counts":
        kernel, quantity = trial.group.fields.get("kernel"), trial.group.fields["counts"]
        reason = (
            f"The kernel {kernel} reads more {quantity} than its loop has, and its `counts` declares none. "
            f"Add `{quantity}` to `counts`, as 0 if the body has none."
        )
    else:
        times = sum(each.times for _, each in ambiguous if each.other_cause == "smi")
        reason = (
            f"{times} tries are out in a way that could come from {_DISTURBERS['smi']}. Try shorter windows."
        )
    return Decision(Verdict.INCONCLUSIVE, reason)


def interference(trials: Trials, core: Core) -> list[str]:
    """What no guard of this core rules out, and could have caused all these trials' deviations."""
    tries = [(trial, attempt) for trial in trials for attempt in trial.unexplained]
    if not tries or any(attempt.effects != {Effect.MORE} for _, attempt in tries):
        return []
    uneven = all(_has_jumped(trial, attempt) or trial.deviating < trial.total for trial, attempt in tries)
    counts = all(trial.measure.counts_events for trial in trials)
    possible = {
        "smi": counts and uneven and not core.counts_smis,
        "nmi": not core.facts.masks_lvt and all(_is_lone_interrupt(*each) for each in tries),
        "interrupt": counts and uneven and core.fields.get("interrupts") == "unseen",
    }
    return [word for word, could in possible.items() if could]


def name_interference(words: Sequence[str]) -> str:
    return f" It could also come from {', or '.join(_DISTURBERS[word] for word in words)}." if words else ""


def blames_declaration(trials: Trials) -> str:
    """A wrong declaration and an instruction that counts twice look the same, so the finding stands."""
    steps = {
        _per_turn(trial, attempt) if "declared" in trial.group.fields else None
        for trial in trials
        for attempt in trial.unexplained
    }
    step = steps.pop() if len(steps) == 1 else None
    return f" It is exactly {step:+} in each turn, so first check the kernel's `counts`." if step else ""


def _is_long(trial: JudgedTrial, core: Core) -> bool:
    """Whether an SMI fits in its windows' margin. Not every runner logs that."""
    events = max((attempt.expected or 0 for attempt in trial.tries), default=0) // trial.trial.pieces
    return trial.trial.could_hide_smi or (core.fields.get("smi") == "gaps" and events > _MOST_IN_A_GAP)


def _per_turn(trial: JudgedTrial, attempt: Try) -> int | None:
    turns = trial.trial.point.turns
    if not (turns and attempt.deviation and trial.measure.counts_events and trial.counted) or attempt.excess:
        return None
    return None if attempt.deviation % turns else attempt.deviation // turns


def _is_undeclared(trial: JudgedTrial, attempt: Try) -> bool:
    quantity, declared = (trial.group.fields.get(key) for key in ("counts", "declared"))
    if not declared or quantity not in QUANTITIES or quantity in declared.split(","):
        return False
    return (
        (_per_turn(trial, attempt) or 0) > 0
        if trial.measure.counts_events
        else Effect.MORE in attempt.effects
    )


def _is_lone_interrupt(trial: JudgedTrial, attempt: Try) -> bool:
    return trial.measure.surplus_and_lost(attempt) == (1, 0) and trial.deviating < trial.total


def _has_jumped(trial: JudgedTrial, attempt: Try) -> bool:
    """A handler adds many events to some windows and none to others; a drift or an excess is steady."""
    if trial.measure.takes_script:
        return _script_has_jumped(trial, attempt)
    if trial.measure.counts_events and len(attempt.numbers) == 1:
        return _slope_has_jumped(trial, attempt)
    excesses, most = _within_reach(trial, attempt), WINDOW_COST[-1]
    if max(excesses, default=0) <= most:
        return False
    others = filter(None, (_within_reach(trial, each) for each in trial.tries))
    varies = any(max(window) - min(window) > most for window in zip(*others, strict=True))
    # A drift doubles in the long window, and the windows' cost blurs that.
    return varies or not excesses[0] - most <= excesses[1] <= 2 * excesses[0] + 3 * most


def _script_has_jumped(trial: JudgedTrial, attempt: Try) -> bool:
    """It reads a counter, its tries differ, and the values that it compared are a handler's length apart."""
    line, observed, expected = attempt.numbers
    return (
        line > 0
        and len(trial.tries) > 1
        and bool(re.search(r"\b(COUNT|PMC|A_PMC|FIXED_CTR|rdpmc)\b", trial.group.fields.get("says", "")))
        and WINDOW_COST[-1] < abs(observed - expected) <= _MOST_IN_A_GAP
    )


def _slope_has_jumped(trial: JudgedTrial, attempt: Try) -> bool:
    """Either window may have been struck. What is the same in every try and every turn is no handler's."""
    deviations, most = [each.deviation or 0 for each in trial.tries], WINDOW_COST[-1]
    if (
        not trial.counted
        or not most < abs(attempt.deviation or 0) <= 2 * (attempt.expected or 0) + _MOST_IN_A_GAP
    ):
        return False
    return max(deviations) - min(deviations) > most or not _per_turn(trial, attempt)


def _within_reach(trial: JudgedTrial, attempt: Try) -> Sequence[int]:
    """The excess in each window, unless one is low, or higher than an unnoticed handler could make it."""
    if not trial.measure.counts_events or (expected := attempt.expected) is None:
        return ()
    excesses = attempt.out_by or [count - k * expected for k, count in enumerate(attempt.numbers[:2], 1)]
    return (
        excesses if WINDOW_COST[0] <= min(excesses) and max(excesses) <= 2 * expected + _MOST_IN_A_GAP else ()
    )
