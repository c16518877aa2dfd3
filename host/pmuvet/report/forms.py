"""Writes a set of like trials once, as a form with gaps for what tells them apart."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from pmuvet.judge.model import JudgedCheck, JudgedTrial

GAP = "\ud800"
"""A lone surrogate, which no text from a log can hold."""
_Form = TypeVar("_Form")


def with_forms(
    check: JudgedCheck, make: Callable[[JudgedTrial], _Form]
) -> Iterator[tuple[JudgedTrial, _Form]]:
    """Each trial in turn. A form is kept only until the last trial that needs it."""
    sets = {trial: alike for alike in check.alike for trial in alike}
    forms: dict[JudgedTrial, _Form] = {}
    for trial in check.trials:
        alike = sets[trial]
        if trial is alike[0]:
            forms[trial] = make(trial)
        yield trial, forms.pop(alike[0]) if trial is alike[-1] else forms[alike[0]]
