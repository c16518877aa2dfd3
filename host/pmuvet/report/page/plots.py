"""The plots of a check. They follow from the shape of its trials, not from its name."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pmuvet.judge.model import JudgedCheck, JudgedTrial
from pmuvet.processors.netburst import MODES
from pmuvet.report.page.chart import Box, Boxes, Marks, Plot, Point, plot
from pmuvet.report.widgets import printable

Trials = Sequence[JudgedTrial]

_ROLE_STYLES = {"trigger": 0, "probe": 3, "control": 1, "rule": 1, "workaround": 2}
_MOST_LABELS = 7
_SKID_BINS = 24
_HALF_BAR = 0.4
_STEPS_AN_OCTAVE = 64


def plots(judged: JudgedCheck) -> Iterator[Plot]:
    trials = [trial for trial in judged.shown if trial.valid]
    data = judged.analysis.data
    sets = [alike for alike in judged.alike if alike[0].valid and alike[0].check is judged.check]
    yield from _periods(
        judged, [s for s in sets if s[0].trial.point.period and s[0].measure.counts_overflows]
    )
    yield from _modes([trial for trial in trials if trial.measure.counts_events])
    for way in data.get("distributions", ()):
        yield _addresses(printable(way["name"]), way["histogram"], way["true"], way["distance"])
    if judged.check.kind != "erratum":
        yield from _skid(trials)
    for scope, title in ("core", "Both threads measured"), ("thread", "One thread measured"):
        if errors := [error for error in data.get("errors", ()) if error["scope"] == scope]:
            lines = [
                Marks(
                    name,
                    style,
                    [(e["overlap"], 100 * e["error"]) for e in errors if e["formula"] == key],
                    True,
                )
                for style, (key, name) in enumerate(data["formulas"].items())
            ]
            labels = {float(share): str(share) for share in range(0, 101, 25)}
            yield plot(title, lines, ("overlap of the siblings, %", "error, %"), (-4, 104), labels)


def _periods(judged: JudgedCheck, sets: Sequence[Trials]) -> Iterator[Plot]:
    if len({trial.trial.point.period for alike in sets for trial in alike}) < 2:
        return
    points: dict[str, set[Point]] = defaultdict(set)
    for alike in sets:
        # The usual try, unless a deviation recurs: a mean would hide it among the clean ones.
        usual = alike[0].typical
        steps = {round(math.log2(trial.trial.point.period or 1) * _STEPS_AN_OCTAVE) for trial in alike}
        height = (usual and usual.deviation) or 0
        points[alike[0].group.role] |= {(step / _STEPS_AN_OCTAVE, height) for step in steps}
    across = [x for own in points.values() for x, _ in own]
    ends = min(across) - 0.3, max(across) + 0.3
    powers = range(max(math.ceil(ends[0]), 0), math.floor(ends[1]) + 1)
    labels = {float(power): str(1 << power) for power in powers[:: len(powers) // _MOST_LABELS + 1]}
    marks = [Marks(role, _ROLE_STYLES.get(role, 1), sorted(own)) for role, own in points.items()]
    title = "Deviation against period" + ("; the rule predicts 0" if judged.check.kind == "rule" else "")
    layers: list[Marks | Boxes] = [
        _predicted(judged, [x for x, _ in points.get("trigger", ())], ends),
        *marks,
    ]
    yield plot(
        title, layers, ("period", "surplus less lost"), ends, labels or {across[0]: f"{2 ** across[0]:.0f}"}
    )


def _predicted(judged: JudgedCheck, triggers: Sequence[float], ends: Point) -> Boxes:
    fields = judged.check.fields
    direction = fields.get("predicts")
    heights = 0 if direction == "more" else None, 0 if direction == "fewer" else None
    least, multiples = (fields.get(key, "") for key in ("sound_from", "sound_multiples"))
    if least.isdecimal() and int(least):
        return Boxes(f"predicted: below {least}", "shade", [(ends[0], math.log2(int(least)), *heights)])
    if multiples.isdecimal():
        return Boxes(f"predicted, except at multiples of {multiples}", "shade", [(*ends, *heights)])
    boxes: list[Box] = [(min(triggers) - 0.1, max(triggers) + 0.1, *heights)] if triggers else []
    return Boxes("predicted", "shade", boxes)


def _modes(trials: Trials) -> Iterator[Plot]:
    rows: dict[tuple[int, str], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if trial.trial.point.mode in MODES:
            rows[trial.group.number, trial.trial.point.sibling].append(trial)
    for (_, sibling), own in rows.items():
        if len({trial.trial.point.mode for trial in own}) < 2:
            continue
        tries = [(MODES.index(trial.trial.point.mode), trial.typical) for trial in own if trial.typical]
        observed = {(at - _HALF_BAR, at + _HALF_BAR, 0, each.observed or 0) for at, each in tries}
        expected = [(at, each.expected) for at, each in tries if each.expected is not None]
        layers = Boxes("observed", "bars", sorted(observed)), Marks("expected", 3, expected)
        labels = {float(at): mode for at, mode in enumerate(MODES)}
        yield plot(
            printable(f"Sibling state: {sibling}"),
            layers,
            ("active-thread mode", "count"),
            (-0.6, 3.6),
            labels,
        )


def _addresses(name: str, counts: Sequence[int], true: Sequence[float], distance: float) -> Plot:
    bars = [(at - _HALF_BAR, at + _HALF_BAR, 0, count) for at, count in enumerate(counts)]
    layers = Boxes("sampled", "bars", bars), Marks("true", 3, list(enumerate(true)), True)
    labels = {float(at): str(at) for at in range(0, len(counts), len(counts) // _MOST_LABELS + 1)}
    names = "instruction of the loop", "samples"
    return plot(f"{name}: distance {distance:.2f}", layers, names, (-1, len(counts)), labels)


def _skid(trials: Trials) -> Iterator[Plot]:
    skids: Counter[int] = Counter()
    for trial in trials:
        for position, times in trial.trial.positions.items():
            skids[position - (trial.trial.point.period or 0)] += times
    if not skids:
        return
    least = min(0, *skids)
    size = (max(skids) - least) // _SKID_BINS + 1
    bins: Counter[int] = Counter()
    for skid, times in skids.items():
        bins[(skid - least) // size] += times
    bars = [(at - _HALF_BAR, at + _HALF_BAR, 0, times) for at, times in sorted(bins.items())]
    labels = {float(at): str(least + at * size) for at in range(0, _SKID_BINS + 1, 4)}
    names = "events from overflow to interrupt", "interrupts"
    yield plot("Skid", [Boxes(f"in steps of {size}", "bars", bars)], names, (-1, _SKID_BINS + 0.5), labels)
