"""Where samples fall in a loop whose instructions all retire equally often."""

from pmuvet.fields import parse_series
from pmuvet.judge.methods.method import Trials, mark_wrong
from pmuvet.judge.model import Analysis, Figure, JudgedTrial

# Fused pairs and wide retirement bias any sampling somewhat, and Intel claims only to reduce the shadow.
_BIASED = 0.25
_NO_BETTER = 0.9
_BARS = " .:-=+*#"


def histogram(trial: JudgedTrial) -> list[int]:
    """Samples on each instruction of the turn; those that fell elsewhere are left off."""
    return parse_series(trial.trial.fields.get("hist", ""))[:-1]


def distance(counts: list[int]) -> float:
    """Total variation from the even distribution: the share of samples that would have to move."""
    return sum(abs(count / sum(counts) - 1 / len(counts)) for count in counts) / 2


def _sampled(trials: Trials) -> dict[JudgedTrial, float]:
    return {trial: distance(histogram(trial)) for trial in trials if any(histogram(trial))}


def mark(trials: Trials) -> None:
    distances = _sampled(trials)
    plain = [far for trial, far in distances.items() if trial.group.role == "probe" and _is_pebs(trial)]
    for trial, far in distances.items():
        if trial.group.role == "rule" and far > max(_BIASED, _NO_BETTER * max(plain, default=0)):
            mark_wrong(*trial.tries)


def _is_pebs(trial: JudgedTrial) -> bool:
    return trial.group.measure == "pebs"


def describe(trials: Trials) -> Analysis:
    distances = _sampled(sorted(trials, key=lambda trial: trial.group.number))
    rows, ways = [], []
    for trial, far in distances.items():
        counts = histogram(trial)
        bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // max(counts))] for count in counts)
        skid = trial.trial.fields.get("over", "-")
        rows.append([trial.group.name, f"|{bars}|", str(sum(counts)), skid, f"{far:.2f}"])
        ways.append(
            {
                "name": trial.group.name,
                "histogram": counts,
                "true": [round(sum(counts) / len(counts), 2)] * len(counts),
                "distance": round(far, 4),
            }
        )
    text = "Distance is the share of samples that would have to move to match the truth."
    unaided = [far for trial, far in distances.items() if not _is_pebs(trial)]
    worse = [t.group.name for t, far in distances.items() if unaided and far > max(unaided) + _BIASED / 5]
    if worse:
        text += f" Worse here than no PEBS: {', '.join(worse)}."
    figure = Figure(["sampled by", "by instruction", "samples", "skid", "distance"], rows, numeric=3)
    return Analysis(text, [figure], {"distributions": ways}) if rows else Analysis()
