"""Keeps what a guest's exits add from convicting its counters (docs/verdicts.md)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pmuvet.judge.guests import VMRUN_COUNTS
from pmuvet.judge.methods import is_strict
from pmuvet.judge.model import Context, JudgedTrial, Trials
from pmuvet.judge.statistics import fisher_greater
from pmuvet.kernels.declarations import shipped_kernels, special_kernels
from pmuvet.kernels.quantities import terms_of
from pmuvet.log.model import Core
from pmuvet.measures.tries import Effect, Try, direction

_TRAPPING_KERNELS = frozenset({"cpuid", "rdpmc"})
_FEWEST_EXITS, _EVENTS_FOR_AN_EXIT = 8, 10_000
_STEADY_TRIES = 10
_SHORT_WINDOW = 100_000
"""Events. A longer window may last a period of the host's timer, and so meet it every time."""
_UNEVEN = 1e-6
_EFFECTS = {"tsc": "took time", "skid": "stopped the counter before its late interrupt came"}


def _most_exits(events: int) -> int:
    """A bound, with room to spare, on the host's interrupts in a window of this many events."""
    return _FEWEST_EXITS + events // _EVENTS_FOR_AN_EXIT


def _exit_erratum(core: Core, trials: Trials) -> str | None:
    """The erratum by which this chip counts exits, unless its own check has shown that it does not."""
    triggers = [t for t in trials if t.check.id == VMRUN_COUNTS and t.group.role == "trigger" and t.valid]
    if triggers and not any(trial.deviating for trial in triggers):
        return None
    return core.facts.exit_erratum or None


def allow_for_exits(trials: Trials, context: Context) -> Iterator[JudgedTrial]:
    """Comes before the intercepts are judged."""
    if not context.in_guest:
        return
    yield from _without_dropped_interrupts(trials)
    erratum, counted = _exit_erratum(context.core, trials), set(context.core.facts.exits_add)
    pools: dict[tuple[object, ...], list[JudgedTrial]] = defaultdict(list)
    for trial in (each for each in trials if each.valid and each.measure.counts_events):
        fields = trial.group.fields
        if fields.get("tsc") == "1":
            yield _with_best_try(trial)
        elif (
            not erratum
            or is_strict(trial.check)
            or counted.isdisjoint(terms_of(fields.get("counts", "")))
            or (trial.check.id == VMRUN_COUNTS and _traps(trial))
        ):
            continue
        elif _traps(trial):
            yield _allowed_traps(trial, erratum)
        elif any(attempt.expected is None for attempt in trial.tries):
            continue
        elif len(trial.tries[0].numbers) == 1:
            yield _allowed_near(trial, _most_exits(2 * (trial.tries[0].expected or 0)), erratum)
        else:
            what = fields.get("event"), trial.kernel, fields.get("gate")
            pools[what, trial.group.ring, _size(trial)].append(trial)
    raised = [each for pool in pools.values() for each in _raised(pool)]
    uneven = _uneven_counters(raised)
    floors: dict[JudgedTrial, dict[Try, int]] = defaultdict(dict)
    for trial, attempt, extras, floor in raised:
        if any(extras) and trial.trial.point.counter not in uneven:
            floors[trial][attempt] = floor
    yield from (_lowered(trial, own, erratum or "") for trial, own in floors.items())


def note_exits(trials: Trials) -> str:
    """A sentence to add to a verdict's reason."""
    tries = [attempt for trial in trials for attempt in trial.tries if attempt.exits]
    if not tries:
        return ""
    times, erratum = sum(attempt.times for attempt in tries), tries[0].exits
    how = _EFFECTS.get(erratum, f"counted, as the erratum {erratum} says")
    return (
        f" That allows for exits from the guest, which in {times} {'try' if times == 1 else 'tries'} {how}."
    )


def _without_dropped_interrupts(trials: Trials) -> Iterator[JudgedTrial]:
    """The exit that closes a window has the host stop its counter, and wait only so long for an interrupt.

    Linux waits 50 µs (amd_pmu_wait_on_overflow). So where a group's skid is seen to outlast its windows, a
    counter that wrapped, and that interrupts in other tries, may lose one.
    """
    late = {each.group for each in trials if each.trial.totals["late"]}
    interrupting = {each.trial.point.counter for each in trials if each.trial.totals["seen"]}

    def allow(attempt: Try) -> Try:
        is_one_lost = attempt.deviation == -1 and attempt.effects == {Effect.FEWER}
        return _cleared(attempt, "skid") if is_one_lost else attempt

    for trial in trials:
        has_wrapped = trial.trial.totals["wrapped"] == trial.total or trial.measure.is_reloaded
        if trial.group in late and has_wrapped and trial.trial.point.counter in interrupting:
            yield trial.revised(allow)


def _traps(trial: JudgedTrial) -> bool:
    return trial.kernel in _TRAPPING_KERNELS or bool(trial.trial.item and trial.trial.item.traps)


def _size(trial: JudgedTrial) -> tuple[int, int]:
    """Each piece of a window adds its own cost, as a preload adds itself."""
    return trial.trial.pieces, trial.trial.point.preload or 0


def _cleared(attempt: Try, cause: str) -> Try:
    """What was expected now takes the exits in."""
    return attempt._replace(exits=cause, deviation=0, effects=frozenset(), expected=attempt.observed)


def _lowered(trial: JudgedTrial, floors: Mapping[Try, int], erratum: str) -> JudgedTrial:
    def lower(attempt: Try) -> Try:
        if attempt not in floors:
            return attempt
        return _cleared(attempt, erratum)._replace(intercept=floors[attempt] if attempt.windows else None)

    return trial.revised(lower)


def _with_best_try(trial: JudgedTrial) -> JudgedTrial:
    """The TSC runs on in the host, and the counter does not. One try that no exit spoilt is enough."""
    if trial.deviating == trial.total:
        return trial
    return trial.revised(lambda attempt: _cleared(attempt, "tsc") if attempt.effects else attempt)


def _allowed_near(trial: JudgedTrial, most: int, erratum: str) -> JudgedTrial:
    """An exit in the short window lowers a slope, and one in the long window raises it."""
    return trial.revised(lambda a: _cleared(a, erratum) if 0 < abs(a.deviation or 0) <= most else a)


def _allowed_traps(trial: JudgedTrial, erratum: str) -> JudgedTrial:
    """VMRUN counts once, so surplus branches say how often. Without them, any excess may be exits."""
    exits = _exits_by_branches(trial) if erratum == VMRUN_COUNTS else None

    def allow(attempt: Try) -> Try:
        if attempt.expected is None or attempt.deviation is None:
            return attempt
        count = exits[attempt] if exits else max(attempt.deviation, 0)
        return attempt._replace(
            expected=attempt.expected + count,
            deviation=attempt.deviation - count,
            effects=direction(attempt.deviation - count),
            exits=erratum if count else "",
            intercept=None,
            windows=(),
        )

    allowed = trial.revised(allow)
    # The two counters may not have started together, and a cell has no second counter.
    is_blurred = any(exits.values()) if exits else bool(trial.trial.item)
    return (
        _allowed_near(allowed, _FEWEST_EXITS, erratum)
        if is_blurred and not _is_steady([allowed])
        else allowed
    )


def _exits_by_branches(trial: JudgedTrial) -> dict[Try, int] | None:
    group = trial.group
    events = [item.split(":")[2] for item in group.fields.get("also", "").split(",") if item.count(":") >= 2]
    if group.fields.get("counts") != "instructions" or len(events) != 1 or not events[0].endswith("00c2"):
        return None
    kernel = (shipped_kernels() | special_kernels())[trial.kernel]
    due = kernel.per_turn["branches"] * (trial.trial.point.turns or kernel.turns)
    return {attempt: max(attempt.numbers[3] - attempt.numbers[2] - due, 0) for attempt in trial.tries}


def _excesses(attempt: Try) -> list[int]:
    slope = attempt.expected or 0
    return [excess for _, excess in attempt.windows] or [
        attempt.numbers[0] - slope,
        attempt.numbers[1] - 2 * slope,
    ]


def _is_steady(pool: Trials) -> bool:
    """Interrupts come at random, so the same error in every try is not theirs."""
    tries = [attempt for trial in pool for attempt in trial.tries]
    return (
        sum(attempt.times for attempt in tries) >= _STEADY_TRIES
        and len({attempt.deviation for attempt in tries}) == 1
        and max(attempt.expected or 0 for attempt in tries) <= _SHORT_WINDOW
    )


def _raised(pool: Trials) -> Iterator[tuple[JudgedTrial, Try, list[int], int]]:
    """The tries whose windows are at the pool's floor or a few exits above it, and by how much."""
    least: dict[str, int] = {}
    for trial in pool:
        counter = trial.trial.point.counter
        own = min(excess for attempt in trial.tries for excess in _excesses(attempt))
        least[counter] = min(own, least.get(counter, own))
    floor = sorted(least.values())[len(least) > 2]  # One counter that reads low does not set it.
    if pool[0].tries[0].deviation and _is_steady(pool):
        return
    for trial in pool:
        for attempt in trial.tries:
            extras = [excess - floor for excess in _excesses(attempt)]
            most = _most_exits(2 * (attempt.expected or 0)) * trial.trial.pieces
            if min(extras) >= 0 and max(extras) <= most:
                yield trial, attempt, extras, floor


def _uneven_counters(raised: Sequence[tuple[JudgedTrial, Try, list[int], int]]) -> set[str]:
    """Exits strike every counter alike. These are high in every try, and far more often than the rest."""
    hits, tries = Counter[str](), Counter[str]()
    for trial, attempt, extras, _ in raised:
        if (attempt.expected or 0) <= _SHORT_WINDOW:
            hits[trial.trial.point.counter] += attempt.times * any(extras)
            tries[trial.trial.point.counter] += attempt.times
    return {
        counter
        for counter, own in tries.items()
        if hits[counter] == own
        and fisher_greater(own, own, hits.total() - own, tries.total() - own) < _UNEVEN
    }
