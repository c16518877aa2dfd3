"""Chooses the trial of a check whose steps the page gives."""

from collections.abc import Sequence
from typing import NamedTuple

from pmuvet.judge.model import JudgedTrial, Run
from pmuvet.report.words.steps import Block, steps


class Recipe(NamedTuple):
    trial: JudgedTrial
    blocks: list[Block]


def recipe(run: Run, trials: Sequence[JudgedTrial]) -> Recipe | None:
    """For the first of these trials whose record has the writes; else the first, without them."""
    if not trials:
        return None
    trial = next((each for each in trials if "writes" in each.trial.details), trials[0])
    core = next(core for core in run.boot.cores if trial.check in core.checks)
    return Recipe(trial, steps(trial, core, run.boot))
