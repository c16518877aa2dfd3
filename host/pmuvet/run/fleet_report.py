"""Judges a fleet's logs on all of this machine's processors, and keeps only their parts of the report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from pmuvet.base.parallel import in_parallel
from pmuvet.judge.model import Run
from pmuvet.log.model import Boot
from pmuvet.log.resumed import drop_superseded
from pmuvet.report.folder.parts import PackedText, RunParts, run_parts
from pmuvet.report.folder.public import log_names, public_run
from pmuvet.report.page import run_article
from pmuvet.report.words.fleet import MOST_IN_FULL, cohorts, latest

_Note = TypeVar("_Note")


class Source(NamedTuple):
    log: str
    """As its runs name it."""
    judge: Callable[[], list[Run]]
    """It may be called twice, and in another process."""


class FleetRun(NamedTuple, Generic[_Note]):
    source: int
    boot: Boot
    """Only what says which boot it is, and which ones it did again."""
    parts: RunParts
    note: _Note


def judge_fleet(
    sources: Sequence[Source], folder: Path, note: Callable[[Run], _Note]
) -> list[FleetRun[_Note]]:
    """`note` takes from each run whatever else the caller needs."""
    names = log_names([each.log for each in sources], folder)
    is_few = len(sources) <= MOST_IN_FULL

    def runs_of(index: int) -> list[Run]:
        runs = sources[index].judge()
        for number, run in enumerate(runs):
            run.position = f"{index + 1}-{number + 1}" if number else str(index + 1) if index else ""
        return runs

    def prepare(index: int) -> list[FleetRun[_Note]]:
        runs = runs_of(index)
        return [
            FleetRun(
                index,
                Boot(run.boot.id, begin=run.boot.begin, supersedes=run.boot.supersedes),
                run_parts(public_run(run, names), max(len(sources), len(runs)), is_few).packed(),
                note(run),
            )
            for run in runs
        ]

    def articles(index: int) -> dict[str, PackedText]:
        runs = (public_run(run, names) for run in runs_of(index))
        return {run.anchor: PackedText(run_article(run, MOST_IN_FULL)) for run in runs}

    fleet = [each for own in in_parallel(prepare, range(len(sources))) for each in own]
    kept = set(drop_superseded([each.boot for each in fleet]))
    fleet = [each for each in fleet if each.boot in kept]
    if is_few:
        return fleet
    source_of = {each.parts.outline.anchor: each.source for each in fleet}
    shown = [each.first.anchor for each in cohorts(latest([each.parts.outline for each in fleet]))]
    again = in_parallel(articles, [source_of[anchor] for anchor in shown[:MOST_IN_FULL]])
    written = {anchor: own[anchor] for anchor, own in zip(shown, again, strict=False)}
    return [
        each._replace(parts=replace(each.parts, article=written.get(each.parts.outline.anchor)))
        for each in fleet
    ]
