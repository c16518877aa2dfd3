"""Plots of how far each trial deviates: against its period, or else its counter or its role."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from pmuvet.base.errors import printable
from pmuvet.judge.model import JudgedCheck, JudgedTrial, Trials
from pmuvet.report.page.chart import MOST_LABELS, Box, Boxes, Marks, Plot, Point, plot

_STYLES = {"trigger": 0, "deviating": 0, "control": 1, "as expected": 1, "workaround": 2, "probe": 3}
_ROLES = ("trigger", "control", "workaround", "probe")
_STEPS_AN_OCTAVE = 64
_SHARE = "% of tries"
Height = Callable[[JudgedTrial], float]


def deviation_plots(judged: JudgedCheck) -> Iterator[Plot]:
    """A check with no deviation has one only if it sweeps periods."""
    kinds: dict[tuple[bool, bool], list[JudgedTrial]] = defaultdict(list)
    for trial in (each for each in judged.shown if each.valid):
        kinds[trial.measure.counts_events, trial.measure.counts_overflows].append(trial)
    deviates = any(trial.recurs for trial in judged.shown)
    for (_, counts_overflows), trials in kinds.items():
        wrong = [trial for trial in trials if trial.recurs]
        if not wrong and (deviates or not counts_overflows):
            continue
        has_size = all(_size(trial) and not trial.measure.takes_script for trial in wrong)
        height, name = (_size, _name_unit(wrong or trials[:1])) if has_size else (_share, _SHARE)
        periods = {trial.trial.point.period for trial in trials}
        if len(periods) > 1 and all(periods):
            yield _by_period(judged, trials, height, name)
        elif wrong and judged.check.kind != "erratum":
            yield from _by_counter(trials, height, name)
        elif wrong and has_size:
            yield _by_role(trials, name)


def _size(trial: JudgedTrial) -> float:
    """Of the usual try, unless a deviation recurs: a mean would hide it among the clean ones.

    Where one window alone is out, it is that window's error, since a high short one lowers the slope.
    """
    if not (usual := trial.typical):
        return 0
    out = [size for size in usual.out_by if size]
    return out[0] if len(out) == 1 else usual.deviation or 0


def _share(trial: JudgedTrial) -> float:
    return 100 * trial.deviating / trial.total


def _name_unit(trials: Trials) -> str:
    unit, *others = {trial.measure.unit_in(trial.group).many for trial in trials}
    if others:
        unit = "events" if trials[0].measure.counts_events else "overflows"
    return unit


def _title(height: str, across: str) -> str:
    what = "Deviating tries" if height == _SHARE else f"Observed minus expected {height}"
    return f"{what} in each trial, by {across}"


def _series(trial: JudgedTrial) -> str:
    if trial.group.role != "rule":
        return printable(trial.group.role)
    return "deviating" if trial.recurs else "as expected"


def _marks(trials: Trials, across: Callable[[JudgedTrial], float], height: Height) -> list[Marks]:
    """What deviates is drawn last, on top."""
    points: dict[str, set[Point]] = defaultdict(set)
    for trial in trials:
        points[_series(trial)].add((across(trial), height(trial)))
    marks = [Marks(name, _STYLES.get(name, 1), sorted(own)) for name, own in points.items()]
    return sorted(marks, key=lambda each: each.style == 0)


def _by_period(judged: JudgedCheck, trials: Trials, height: Height, name: str) -> Plot:
    def octaves(trial: JudgedTrial) -> float:
        return round(math.log2(trial.trial.point.period or 1) * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE

    marks = _marks(trials, octaves, height)
    across = [x for each in marks for x, _ in each.points]
    ends = min(across) - 0.3, max(across) + 0.3
    powers = range(max(math.ceil(ends[0]), 0), math.floor(ends[1]) + 1)
    labels = {float(power): str(1 << power) for power in powers[:: len(powers) // MOST_LABELS + 1]}
    labels = labels or {x: f"{2**x:.0f}" for x in (min(across), max(across))}
    triggers = [x for each in marks if each.name == "trigger" for x, _ in each.points]
    layers: list[Marks | Boxes] = [_predicted(judged, triggers, ends, name == _SHARE), *marks]
    return plot(_title(name, "period"), layers, ("period", name), ends, labels)


def _predicted(judged: JudgedCheck, triggers: Sequence[float], ends: Point, is_share: bool) -> Boxes:
    fields = judged.check.fields
    direction = "more" if is_share else fields.get("predicts")
    heights = 0 if direction == "more" else None, 0 if direction == "fewer" else None
    least, multiples = (fields.get(key, "") for key in ("sound_from", "sound_multiples"))
    if least.isdecimal() and int(least):
        return Boxes(f"predicted: below {least}", "shade", [(ends[0], math.log2(int(least)), *heights)])
    if multiples.isdecimal():
        return Boxes(f"predicted, except at multiples of {multiples}", "shade", [(*ends, *heights)])
    boxes: list[Box] = [(min(triggers) - 0.1, max(triggers) + 0.1, *heights)] if triggers else []
    return Boxes("predicted", "shade", boxes)


def _by_counter(trials: Trials, height: Height, name: str) -> Iterator[Plot]:
    """General counters in the order of their numbers, and then the fixed ones."""
    found = {each.trial.point.counter for each in trials}
    counters = sorted(found, key=lambda counter: (not counter.isdecimal(), len(counter), counter))
    if len(counters) > 1:
        marks = _marks(trials, lambda trial: counters.index(trial.trial.point.counter), height)
        yield _by_name("counter", counters, marks, name)


def _by_role(trials: Trials, name: str) -> Plot:
    found = {each.group.role for each in trials}
    roles = sorted(found, key=lambda role: ((*_ROLES, role).index(role), role))
    return _by_name("role", roles, _marks(trials, lambda trial: roles.index(trial.group.role), _size), name)


def _by_name(what: str, names: Sequence[str], marks: Sequence[Marks], height: str) -> Plot:
    labels = {float(at): printable(name) for at, name in enumerate(names)}
    return plot(_title(height, what), marks, (what, height), (-0.5, len(names) - 0.5), labels)
