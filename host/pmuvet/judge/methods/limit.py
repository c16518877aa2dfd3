"""Whether a driver's limit on periods is still needed. Probes run without it, other trials with it."""

from collections.abc import Iterator

from pmuvet.judge.model import Analysis, Figure, JudgedTrial, Trials
from pmuvet.judge.statistics import SIGNIFICANCE, fisher_greater


def _tally(trials: Trials) -> tuple[int, int, int]:
    """Deviating tries, tries, and overflows."""
    return (
        sum(trial.deviating for trial in trials),
        sum(trial.total for trial in trials),
        sum(trial.trial.totals["seen"] for trial in trials),
    )


def _cell(tally: tuple[int, int, int]) -> str:
    return f"{tally[0]} of {tally[1]}" if tally[1] else "no valid try"


def _forms(trials: Trials) -> dict[str, tuple[list[JudgedTrial], list[JudgedTrial]]]:
    """By name: the trials without the limit, and those with it."""
    groups = trials[0].check.groups.values() if trials else ()
    forms: dict[str, tuple[list[JudgedTrial], list[JudgedTrial]]] = {group.name: ([], []) for group in groups}
    for trial in trials:
        forms[trial.group.name][trial.group.role == "rule"].append(trial)
    return forms


def _is_cured(free: Trials, limited: Trials) -> bool:
    return any(trial.recurs for trial in free) and not any(trial.recurs for trial in limited)


def _is_needed(free: Trials, limited: Trials) -> bool:
    return _is_cured(free, limited) and fisher_greater(*_tally(free)[:2], *_tally(limited)[:2]) < SIGNIFICANCE


def explain(trials: Trials) -> Iterator[JudgedTrial]:
    """What the limit is shown to cure is explained, and what it only seems to cure is undecided."""
    for free, limited in _forms(trials).values():
        if _is_needed(free, limited):
            yield from (each.revised(lambda a: a._replace(explained=bool(a.effects))) for each in free)
        elif _is_cured(free, limited):
            yield from (each.revised(lambda a: a._replace(undecided=a.recurs)) for each in free)


def describe(trials: Trials) -> Analysis:
    forms = _forms(trials)
    needed = [name for name, form in forms.items() if _is_needed(*form)]
    rows, data = [], []
    for name, (free, limited) in forms.items():
        without, within = _tally(free), _tally(limited)
        rows.append([name, _cell(without), _cell(within), str(without[2])])
        keys = ("deviating", "tries", "overflows")
        data.append(
            {"name": name}
            | {k: dict(zip(keys, v, strict=True)) for k, v in (("without", without), ("with", within))}
        )
    if not rows:
        return Analysis()
    free = [trial for trial in trials if trial.group.role == "probe"]
    overflows = _tally(free)[2]
    if needed:
        conclusion, detail = "still needed", f"The limit is still needed for {', '.join(map(repr, needed))}"
    elif any(trial.recurs for trial in free):
        conclusion, detail = (
            "undecided",
            "Deviations recur without the limit, but this run does not show that the limit stops them",
        )
    elif not overflows:
        conclusion, detail = "undecided", "No overflow was seen without the limit, so it may still be needed"
    else:
        conclusion = f"no evidence in {overflows} overflows"
        detail = f"There is {conclusion} that the limit is needed"
    if overflows and (unprobed := [name for name, (probes, _) in forms.items() if not probes]):
        detail += f". Not tried without it: {'; '.join(unprobed)}"
    headings = ["deviating tries", "without the limit", "with it", "overflows without"]
    return Analysis(
        f"{detail}.",
        [Figure(headings, rows, numeric=3)],
        {"conclusion": conclusion, "overflows": overflows, "forms": data},
    )
