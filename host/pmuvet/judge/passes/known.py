"""Explains the deviations that sound chips of this kind are known to have (processors/chips.toml)."""

from collections import defaultdict
from collections.abc import Iterator

from pmuvet.base.fields import parse_number
from pmuvet.judge.methods import is_strict
from pmuvet.judge.model import Context, JudgedTrial, Trials
from pmuvet.kernels.declarations import shipped_kernels
from pmuvet.kernels.quantities import terms_of
from pmuvet.log.model import Core, Group
from pmuvet.measures.tries import Effect, Try
from pmuvet.processors.facts import Known
from pmuvet.processors.generic import levels_in


def explain_by_known_behaviour(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    """An erratum's own check is left to say whether the chip has it."""
    struck: dict[tuple[Group, str, str], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if (
            trial.deviating
            and trial.decides
            and trial.check.kind != "erratum"
            and not is_strict(trial.check)
            and not trial.measure.takes_script
        ):
            struck[trial.group, trial.kernel, trial.trial.point.counter].append(trial)
    for own in struck.values():
        for known in context.core.facts.known:
            if _is_exposed(own[0], known, context) and not (known.unless_steady and _is_steady(own)):
                yield from (_explained(trial, known) for trial in own)
                break


def note_known(trials: Trials, core: Core) -> str:
    """Sentences to add to a verdict's reason."""
    times: dict[str, int] = defaultdict(int)
    for attempt in (attempt for trial in trials for attempt in trial.tries if attempt.known):
        times[attempt.known] += attempt.times
    return "".join(
        f" Known behaviour explains {times[each.id]} of its tries: {each.text}."
        for each in core.facts.known
        if each.id in times
    )


def _is_exposed(trial: JudgedTrial, known: Known, context: Context) -> bool:
    fields = trial.group.fields
    if known.counts and known.counts not in terms_of(fields.get("counts", "")):
        return False
    if known.counters and trial.trial.point.counter not in known.counters:
        return False
    if known.kernels_with and not _declared(trial, known.kernels_with):
        return False
    if not known.user_only:
        return True
    code = parse_number(fields.get("event", "0"))
    return list(levels_in(code, context.core.fields.get("driver", ""))) == ["user"]


def _declared(trial: JudgedTrial, quantity: str) -> int:
    if item := trial.trial.item:
        return item.declared.get(quantity, 0)
    kernel = shipped_kernels().get(trial.kernel)
    return kernel.further.get(quantity, 0) if kernel else 0


def _is_steady(trials: Trials) -> bool:
    return len({attempt.deviation for trial in trials for attempt in trial.tries}) == 1


def _explained(trial: JudgedTrial, known: Known) -> JudgedTrial:
    def explain(attempt: Try) -> Try:
        fits = attempt.effects and _fits(trial, attempt, known)
        return attempt._replace(explained=True, known=known.id) if fits else attempt

    return trial.revised(explain)


def _fits(trial: JudgedTrial, attempt: Try, known: Known) -> bool:
    if known.effect == "silent":
        return not (trial.counted or trial.trial.totals["seen"] or trial.trial.totals["wrapped"])
    if not trial.measure.counts_events or (known.effect and attempt.effects != {Effect(known.effect)}):
        return False
    return known.share is None or abs(attempt.deviation or 0) <= known.share * (attempt.expected or 0)
