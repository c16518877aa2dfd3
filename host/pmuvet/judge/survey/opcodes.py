"""Finds the forms of instruction that an event miscounts."""

from collections.abc import Iterable, Iterator
from statistics import median_low

from pmuvet.judge.model import Decision, Trials, Verdict
from pmuvet.judge.survey.counted import Counted, tidy
from pmuvet.judge.survey.obstacles import is_wrong, some_of, trouble, undecided
from pmuvet.judge.survey_results import JudgedForm, Miscounted, Survey
from pmuvet.kernels.quantities import value_of
from pmuvet.log.model import Check, Core

_MOST_NAMED = 12


def judge_opcodes(_: Check, counted_events: Iterable[Counted], core: Core) -> tuple[Decision, Survey]:
    events = list(counted_events)
    forms = _forms(events)
    miscounted = sorted(
        (each for event in events for each in _miscounted(event, forms, core)), key=lambda each: each.mnemonic
    )
    survey = Survey(forms=list(forms.values()), miscounted=miscounted)
    counted = sum(bool(form.counts) for form in survey.forms)
    covered = f"{counted} forms were counted, and {len(forms) - counted} skipped."
    if lost := len({each.record.fields["b"] for each in events if each.record.fields.get("skip") == "reset"}):
        covered += f" The machine hung or reset in {lost} of the blocks of forms, which are left out."
    if miscounted:
        names = some_of([each.mnemonic for each in miscounted], _MOST_NAMED)
        return Decision(Verdict.VIOLATED, f"{covered} Miscounted: {names}."), survey
    judged = [event for event in events if "quantity" in event.record.fields and event.trials]
    trials = [trial for event in judged for trial in event.trials]
    if wrong := [trial for trial in trials if is_wrong(trial, core)]:
        return Decision(Verdict.VIOLATED, f"{covered} {_name_scattered(wrong, trials)}"), survey
    if not any("instructions" in form.counts for form in survey.forms):
        return Decision(Verdict.INCONCLUSIVE, "No form's instructions were counted."), survey
    why = next(filter(None, (event.never_counted for event in judged)), "") or undecided(trials)
    if why or lost:
        return Decision(Verdict.INCONCLUSIVE, f"{covered} {why}".strip()), survey
    return Decision(Verdict.HOLDS, f"{covered} None is miscounted."), survey


def _forms(events: list[Counted]) -> dict[str, JudgedForm]:
    """A form's count is its snippet's, less that of its helpers alone."""
    forms: dict[str, JudgedForm] = {}
    for event in events:
        for scan, cells in event.record.scans:
            for item, cell in zip(scan.items, cells, strict=False):
                if item.baseline is None:
                    continue
                form, base = (
                    forms.setdefault(item.name, JudgedForm(item.form, item.name)),
                    cells[item.baseline],
                )
                if not (cell.counts and base.counts):
                    form.skipped = "" if form.counts else trouble(base if cell.counts else cell)
                elif not event.never_counted:
                    form.skipped = ""
                    form.counts[event.record.name] = tidy(
                        (median_low(cell.counts) - median_low(base.counts)) / item.turns
                    )
    return forms


def _miscounted(event: Counted, forms: dict[str, JudgedForm], core: Core) -> Iterator[Miscounted]:
    """Only a form that is out in every try is named."""
    for trial in event.trials:
        item = trial.trial.item
        if item and is_wrong(trial, core) and trial.deviating == trial.total and not event.never_counted:
            form, name = forms[item.name], event.record.name
            due = value_of(event.record.fields["quantity"], item.declared) or 0
            yield Miscounted(form.mnemonic, form.text, name, due, form.counts[name])


def _name_scattered(wrong: Trials, trials: Trials) -> str:
    names = some_of([trial.group.event for trial in wrong])
    share = f"{sum(each.deviating for each in wrong)} of {sum(each.total for each in trials)} tries"
    return f"The count of {names} is wrong in {share}, but on no one form in every try."
