"""Runs generated programs on a target, in as many boots as it takes, and makes a plan of what they found."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from pmuvet.base.errors import complain
from pmuvet.log.model import Boot
from pmuvet.log.reader import read_log
from pmuvet.log.records import Record
from pmuvet.plan.compiler import compile_plan, plan_text
from pmuvet.processors.catalogue import load_processors
from pmuvet.programs.generator import shares
from pmuvet.programs.pmu import read_pmus
from pmuvet.programs.rules import as_checks, experiments, summary
from pmuvet.programs.search import BATCH, Search
from pmuvet.run.collecting import Setup
from pmuvet.run.session import end_before_next_boot, run_session
from pmuvet.targets.choice import timeouts

_MOST_LOST = 0.02
"""Of the programs. A fault that makes tries invalid must not pass for a chip on which nothing deviates."""


class Stopped(Exception):
    """A boot did not reach its end. The message says why."""


class _Target:
    """A real machine reboots after each plan, and then listens for the next."""

    def __init__(self, setup: Setup, progress: Progress) -> None:
        self._setup, self._progress = setup, progress
        self._task = progress.add_task("starting", total=None)
        self._stopped: str | None = None

    def begin(self, words: str, total: int | None = None) -> None:
        self._progress.remove_task(self._task)
        self._task = self._progress.add_task(words, total=total)

    def run(self, lines: Sequence[str]) -> Boot:
        """What came of a boot that broke off is given too, and the next call then raises Stopped."""
        self.check()
        setup = self._setup
        end = end_before_next_boot(setup.target)
        plan = plan_text(lines, load_processors(), end, replace(setup.settings, hold=0, cores=None))
        with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
            log = Path(folder, "serial.log")
            session = run_session(
                setup.target, plan, log, timeouts(setup.options), follow=self._follow, warn=complain
            )
            boots = [each for each in read_log(log.read_bytes()) if (each.id, each.begin) in session.boots]
        boot = boots[-1] if boots else Boot(None)
        # A record that the link lost costs only its own program.
        self._stopped = session.stopped or (None if boot.cores else _why_not(boot))
        return boot

    def check(self) -> None:
        if self._stopped:
            raise Stopped(self._stopped)

    def _follow(self, record: Record) -> None:
        if record.type == "trial":
            self._progress.advance(self._task)


def _why_not(boot: Boot) -> str:
    return boot.problems[-1].text if boot.problems else "the run's records cannot be read"


def discover_programs(setup: Setup, number: int, seed: int) -> tuple[Setup, str]:
    """The plan of a last run, which tries each finding again, and its setup. Raises Stopped if none ran."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    stopped = None
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        target = _Target(setup, progress)
        searches = _searches(target, seed)
        try:
            _search(target, searches, number, console)
        except KeyboardInterrupt:
            stopped = "the run was interrupted"
        except Stopped as reason:
            stopped = str(reason)
    lost = number - sum(each.ran for each in searches)
    if not stopped and lost > number * _MOST_LOST:
        stopped = f"{lost:,} programs had no valid try"
    if not (files := experiments(searches)):
        raise Stopped(stopped or "no program had a valid try")
    if stopped:
        complain(f"{stopped}; trying what was found once more, for the report")
    notes = {**setup.settings.notes, **summary(searches, number), "stopped": stopped or ""}
    setup = replace(setup, settings=replace(setup.settings, notes=notes))
    return setup, compile_plan(as_checks(files), load_processors(), setup.options.ending, setup.settings)


def _searches(target: _Target, seed: int) -> list[Search]:
    """An empty plan tells what the machine has."""
    boot = target.run([])
    target.check()
    if boot.problems:
        raise Stopped(_why_not(boot))
    return [Search(each, seed) for each in read_pmus(boot)]


def _search(target: _Target, searches: Sequence[Search], number: int, console: Console) -> None:
    target.begin("programs", number)
    for search, own in zip(searches, shares(number, len(searches)), strict=True):
        for start in range(0, len(own), BATCH):
            search.run_batch(own[start : start + BATCH], target.run)
            target.check()
            if not console.is_terminal and number > BATCH:
                ran, deviated = sum(each.ran for each in searches), sum(each.deviated for each in searches)
                complain(f"{ran:,} of {number:,} programs have run, and {deviated:,} deviated")
    target.begin("shrinking")
    for search in searches:
        search.shrink(target.run)
    target.check()
