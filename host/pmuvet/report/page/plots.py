"""The plots of a check. They follow from the shape of its trials, not from its name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pmuvet.base.errors import printable
from pmuvet.judge.model import JudgedCheck, JudgedTrial
from pmuvet.processors.netburst import MODES
from pmuvet.report.page.chart import MOST_LABELS, Boxes, Marks, Plot, plot
from pmuvet.report.page.deviation_plots import deviation_plots

Trials = Sequence[JudgedTrial]

_SKID_BINS = 24
_HALF_BAR = 0.4


def plots(judged: JudgedCheck) -> Iterator[Plot]:
    trials = [trial for trial in judged.shown if trial.valid]
    data = judged.analysis.data
    deviating = [trial for trial in trials if trial.recurs]
    yield from deviation_plots(judged)
    yield from _modes([trial for trial in trials if trial.measure.counts_events], bool(deviating))
    for way in data.get("distributions", ()):
        yield _addresses(printable(way["name"]), way["histogram"], way["true"], way["distance"])
    if judged.check.kind != "erratum" and not deviating:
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


def _modes(trials: Trials, only_deviating: bool) -> Iterator[Plot]:
    rows: dict[tuple[int, str], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if trial.trial.point.mode in MODES:
            rows[trial.group.number, trial.trial.point.sibling].append(trial)
    for (_, sibling), own in rows.items():
        if len({trial.trial.point.mode for trial in own}) < 2:
            continue
        if only_deviating and not any(trial.recurs for trial in own):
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
    layers = Boxes("sampled", "bars", bars), Marks("expected", 3, list(enumerate(true)), True)
    labels = {float(at): str(at) for at in range(0, len(counts), len(counts) // MOST_LABELS + 1)}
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
    yield plot("Skid", [Boxes(f"in bins of {size}", "bars", bars)], names, (-1, _SKID_BINS + 0.5), labels)
