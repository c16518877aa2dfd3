"""Where samples fall in a loop whose instructions all retire equally often."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from pmuvet.base.fields import parse_series
from pmuvet.judge.methods.method import marked_wrong
from pmuvet.judge.model import Analysis, Decision, Figure, JudgedTrial, Trials, Verdict
from pmuvet.judge.skips import left_to_other_runner, why_skipped
from pmuvet.log.model import Check, Group, Point
from pmuvet.measures import MEASURES
from pmuvet.measures.tries import Try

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


def _pools(trials: Trials) -> list[list[JudgedTrial]]:
    """Trials that differ only in their period. One period may keep returning to the same few instructions."""
    pools: dict[tuple[Group, Point], list[JudgedTrial]] = defaultdict(list)
    for trial in trials:
        if any(histogram(trial)):
            pools[trial.group, trial.trial.point._replace(period=None)].append(trial)
    return list(pools.values())


def _pooled(pool: Trials) -> list[int]:
    return [sum(counts) for counts in zip_longest(*map(histogram, pool), fillvalue=0)]


def _sampled(trials: Trials) -> dict[JudgedTrial, float]:
    """The distance of each trial's pool."""
    distances: dict[JudgedTrial, float] = {}
    for pool in _pools(trials):
        distances |= dict.fromkeys(pool, distance(_pooled(pool)))
    return distances


def _skid(pool: Trials) -> str:
    ends = [int(end) for trial in pool for end in re.findall(r"-?\d+", trial.trial.fields.get("over", ""))]
    return f"{min(ends)}..{max(ends)}" if ends else "-"


def _is_pebs(group: Group) -> bool:
    return group.measure in MEASURES and MEASURES[group.measure].uses_pebs


def _missing_baseline(check: Check, distances: dict[JudgedTrial, float]) -> list[Group]:
    """The probes of plain PEBS, if none gave samples. One of the event under test is no substitute."""
    groups = check.groups.values()
    tested = {group.event for group in groups if group.role == "rule"}
    probes = [group for group in groups if group.role == "probe" and _is_pebs(group)]
    plain = [group for group in probes if group.event not in tested] or probes
    return [] if any(trial.group in plain for trial in distances) else plain


def _biased(distances: dict[JudgedTrial, float]) -> list[JudgedTrial]:
    plain = [far for trial, far in distances.items() if trial.group.role == "probe" and _is_pebs(trial.group)]
    most = max(_BIASED, _NO_BETTER * max(plain, default=0))
    return [trial for trial, far in distances.items() if trial.group.role == "rule" and far > most]


def mark(trials: Trials) -> Iterator[JudgedTrial]:
    distances = _sampled(trials)
    for trial in _biased(distances):
        if not _missing_baseline(trial.check, distances):
            yield marked_wrong(trial, trial.tries)


def compare(trial: JudgedTrial, attempt: Try) -> str | None:
    if not any(counts := histogram(trial)):
        return None
    return (
        f"one of the loop's {len(counts)} instructions got {max(counts) / sum(counts):.0%} of the samples "
        f"where each should get {1 / len(counts):.0%}"
    )


def obstacle(check: Check, trials: Trials) -> Decision | None:
    distances = _sampled(trials)
    if not any(trial.group.role == "rule" for trial in distances):
        return Decision(Verdict.INCONCLUSIVE, "No valid trial shows where its samples fell.")
    missing = _missing_baseline(check, distances)
    if not (missing and _biased(distances)):
        return None
    reason = "Its samples are uneven, and there are none of plain PEBS to compare them with."
    if left_to_other_runner(missing) and not any(group.should_run for group in missing):
        return Decision(Verdict.NOT_APPLICABLE, f"{reason} {why_skipped(missing)}")
    return Decision(Verdict.INCONCLUSIVE, reason)


def describe(trials: Trials) -> Analysis:
    rows, ways, distances = [], [], {}
    for pool in _pools(sorted(trials, key=lambda trial: trial.group.number)):
        trial, counts = pool[0], _pooled(pool)
        far = distances[trial] = distance(counts)
        bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // max(counts))] for count in counts)
        rows.append([trial.group.name, f"|{bars}|", str(sum(counts)), _skid(pool), f"{far:.2f}"])
        ways.append(
            {
                "name": trial.group.name,
                "histogram": counts,
                "true": [round(sum(counts) / len(counts), 2)] * len(counts),
                "distance": round(far, 4),
            }
        )
    text = "Distance is the share of samples that would have to move for each instruction to get its due."
    unaided = [far for trial, far in distances.items() if not _is_pebs(trial.group)]
    worse = [t.group.name for t, far in distances.items() if unaided and far > max(unaided) + _BIASED / 5]
    if worse:
        text += f" Worse here than no PEBS: {', '.join(worse)}."
    figure = Figure(["sampled by", "by instruction", "samples", "skid", "distance"], rows, numeric=3)
    return Analysis(text, [figure], {"distributions": ways}) if rows else Analysis()
