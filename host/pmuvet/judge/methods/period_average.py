"""Replays Linux's `period_left` on the counts that the handler read, and sees where the samples fell."""

from collections.abc import Iterator
from dataclasses import dataclass

from pmuvet.base.fields import parse_number, parse_series
from pmuvet.judge.methods.method import marked_wrong
from pmuvet.judge.model import Analysis, Decision, Figure, JudgedTrial, Trials, Verdict
from pmuvet.log.model import Check
from pmuvet.measures.tries import Try
from pmuvet.processors.periods import Limit, Pacer


@dataclass(frozen=True)
class _Replay:
    period: int
    floor: int
    """The least that the limit lets a counter be loaded with."""
    skid: int
    samples: list[int]
    agrees: bool
    """The handler programmed what Linux would have."""

    @property
    def errors(self) -> list[int]:
        return [at - number * self.period for number, at in enumerate(self.samples, 1)]

    @property
    def is_promised(self) -> bool:
        return self.period >= self.floor + self.skid

    @property
    def is_wrong(self) -> bool:
        in_bounds = all(0 <= error < self.floor + self.skid for error in self.errors)
        return not self.agrees or (self.is_promised and not in_bounds)


def _replay(trial: JudgedTrial) -> _Replay | None:
    armed, counted = (parse_series(trial.trial.fields.get(key, "")) for key in ("armed", "counted"))
    period = trial.trial.point.period
    if not period or not armed or len(armed) != len(counted) or trial.group.fields.get("reload") != "linux":
        return None
    minimum, _, align = trial.group.fields.get("limit", "0:1").partition(":")
    limit = Limit(parse_number(minimum), parse_number(align))
    pacer = Pacer(period, limit)
    samples, position, agrees = [], 0, True
    for programmed, events in zip(armed, counted, strict=True):
        agrees &= programmed == pacer.armed
        position += events
        if pacer.step(events):
            samples.append(position)
    skid = max(0, *(events - programmed for programmed, events in zip(armed, counted, strict=True)))
    return _Replay(period, Pacer(1, limit).armed, skid, samples, agrees)


def mark(trials: Trials) -> Iterator[JudgedTrial]:
    """The log has the counts of a trial's first try alone."""
    for trial in trials:
        if (replay := _replay(trial)) and replay.is_wrong:
            yield marked_wrong(trial, trial.tries[:1])


def compare(trial: JudgedTrial, attempt: Try) -> str | None:
    if not (replay := _replay(trial)):
        return None
    if not replay.agrees:
        return "the handler loaded the counter with other periods than Linux would have"
    worst = max(replay.errors, key=lambda error: (error < 0, abs(error)))
    return (
        f"a sample came {abs(worst):,} events {'before' if worst < 0 else 'after'} it was due "
        f"where it should come 0 to {replay.floor + replay.skid - 1:,} events after"
    )


def obstacle(check: Check, trials: Trials) -> Decision | None:
    deciding = [trial for trial in trials if trial.group.role != "probe"]
    if any(map(_replay, deciding)) or not any(trial.trial.totals["seen"] for trial in deciding):
        return None
    return Decision(Verdict.INCONCLUSIVE, "No valid trial logged the periods that were programmed.")


def describe(trials: Trials) -> Analysis:
    replays = [replay for trial in trials if (replay := _replay(trial)) and replay.samples]
    rows, periods = [], []
    for replay in sorted(replays, key=lambda each: each.period):
        mean, errors = replay.samples[-1] / len(replay.samples), replay.errors
        bound = replay.floor - 1 + replay.skid if replay.is_promised else None
        allowed = f"0..{bound}" if bound is not None else f"drifts {mean - replay.period:+.1f} a sample"
        span = f"{min(errors)}..{max(errors)}"
        rows.append([str(replay.period), str(len(errors)), str(replay.skid), f"{mean:.1f}", span, allowed])
        periods.append(
            {
                "period": replay.period,
                "skid": replay.skid,
                "samples": replay.samples,
                "mean": round(mean, 2),
                "error": [min(errors), max(errors)],
                "bound": bound,
            }
        )
    text = (
        "If a period is below the driver's minimum plus the skid, its samples cannot keep the right "
        "spacing on average. Its error is shown, but not judged."
    )
    figure = Figure(["period", "samples", "skid", "mean spacing", "error", "allowed"], rows, numeric=6)
    return Analysis(text, [figure], {"periods": periods}) if rows else Analysis()
