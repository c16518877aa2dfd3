"""NetBurst's T0 and T1 bits, and what its active-thread modes tell of a partly busy sibling."""

from collections import defaultdict
from collections.abc import Iterator

from pmuvet.judge.methods.method import marked_wrong
from pmuvet.judge.model import Analysis, Figure, JudgedTrial, Trials
from pmuvet.measures.tries import Try

_BITS = {"sibling u": 1, "sibling k": 2, "own u": 4, "own k": 8}
_EITHER_KERNEL = _BITS["own k"] | _BITS["sibling k"]
# In percentage points: the handshakes run a varying number of instructions.
_SHARE_BAND = 2


def _is_independent(trial: JudgedTrial) -> bool:
    """A thread-independent event has no declared count. Its trials run in ring 0."""
    return trial.trial.point.filter is not None and trial.group.fields.get("counts") == "unknown"


def _modes(trial: JudgedTrial, attempt: Try) -> list[int] | None:
    """What modes any, single and both counted side by side."""
    counts = trial.measure.slopes(attempt) if trial.trial.point.sibling == "part" else []
    return counts if len(counts) == 3 else None


def _is_wrong(trial: JudgedTrial, attempt: Try) -> bool:
    point = trial.trial.point
    if _is_independent(trial):
        return any(attempt.numbers[:2]) != bool((point.filter or 0) & _EITHER_KERNEL)
    if modes := _modes(trial, attempt):
        either, single, both = modes
        share = 100 * both / either if either else None
        return single + both != either or share is None or abs(share - (point.share or 0)) > _SHARE_BAND
    return False


def mark(trials: Trials) -> Iterator[JudgedTrial]:
    for trial in trials:
        yield marked_wrong(trial, (attempt for attempt in trial.tries if _is_wrong(trial, attempt)))


def compare(trial: JudgedTrial, attempt: Try) -> str | None:
    if _is_independent(trial):
        if any(attempt.numbers[:2]):
            return f"{max(attempt.numbers[:2]):,} events were counted where the thread bits should allow none"
        return "the counter stayed at 0 where the thread bits should let it count"
    if not (modes := _modes(trial, attempt)):
        return None
    either, single, both = modes
    if single + both != either:
        return f"the modes single and both add up to {single + both:,}, but the mode any counted {either:,}"
    return (
        f"the mode both counted {both / max(either, 1):.0%} of the {either:,} events of the mode any "
        f"where {trial.trial.point.share or 0}% was expected"
    )


def _filters(trials: Trials) -> Figure:
    cells: dict[int, dict[str, JudgedTrial]] = defaultdict(dict)
    for trial in sorted(trials, key=lambda each: each.group.number):
        if (bits := trial.trial.point.filter) is not None:
            shown = cells[bits].setdefault(trial.group.name, trial)
            cells[bits][trial.group.name] = trial if trial.recurs else shown
    names = list(dict.fromkeys(name for row in cells.values() for name in row))
    rows = [
        [
            " ".join(
                "".join(name[-1] for name, bit in _BITS.items() if bits & bit & mask) or "-"
                for mask in (12, 3)
            ),
            *(_reading(row.get(name)) for name in names),
        ]
        for bits, row in sorted(cells.items())
    ]
    return Figure(["own, sibling's bits", *names], rows, numeric=len(names))


def _reading(trial: JudgedTrial | None) -> str:
    return f"{trial.typical.observed}{' (wrong)' * trial.recurs}" if trial and trial.typical else "-"


def describe(trials: Trials) -> Analysis:
    shares = [
        {"share": trial.trial.point.share or 0, "thread": trial.trial.point.thread}
        | dict(zip(("any", "single", "both"), modes, strict=True))
        | {"inferred": round(100 * modes[2] / max(modes[0], 1), 1)}
        for trial in trials
        if trial.typical and (modes := _modes(trial, trial.typical))
    ]
    keys = ("thread", "share", "single", "both", "any", "inferred")
    rows = [[f"{row[key]}{'%' * (key in ('share', 'inferred'))}" for key in keys] for row in shares]
    figures = [_filters(trials), Figure(["thread", "sibling busy", *keys[2:]], rows, numeric=5)]
    return Analysis(
        "The count in mode both, divided by that in mode any, gives the share of time that the sibling "
        f"was busy. It must be right to within {_SHARE_BAND} percentage points.",
        [figure for figure in figures if figure.rows],
        {"shares": shares},
    )
