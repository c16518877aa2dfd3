"""Runs the narrowing experiments of a run's deviations, and adds the records to its log."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import writing
from pmuvet.base.fields import format_fields
from pmuvet.findings.deviations import Deviation, list_deviations
from pmuvet.findings.experiments import NARROWING, experiment_files
from pmuvet.judge.model import Run
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import CheckFile, load_experiments
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.settings import Settings
from pmuvet.processors.catalogue import load_processors

_MOST_NARROWED = 8


def narrow(
    run: Run, plan: str, settings: Settings, end: str, log: Path, collect: Callable[[str, Path], object]
) -> bool:
    """`plan` is the run's, and `collect` runs another into a file. Says whether the log has grown.

    A further run that breaks off is dropped, so that it cannot damage the first one's records.
    """
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as scratch:
        if not (checks := _experiments(run, plan, Path(scratch))):
            return False
        settings = replace(settings, cores=None, notes={**settings.notes, "narrows": run.boot.id or ""})
        further = Path(scratch, log.name)
        collect(compile_plan(checks, load_processors(), end, settings), further)
        records = further.read_bytes()
    if any(boot.problems for boot in read_log(records)):
        return False
    size = log.stat().st_size
    try:
        with writing(log), log.open("ab") as file:
            file.write(b"\n" + records)
    except OSError:
        os.truncate(log, size)
        return False
    return True


def _experiments(run: Run, plan: str, folder: Path) -> Sequence[CheckFile]:
    """A run of a narrowing experiment has said what it can."""
    new = (each for each in list_deviations([run]) if not each.is_expected)
    paths: list[Path] = []
    for deviation in (each for each in new if "narrows" not in each.judged.check.fields):
        files = experiment_files(deviation)
        if NARROWING in files and _is_ours(deviation, plan) and len(paths) < _MOST_NARROWED:
            for ending, text in files.items():
                (folder / (deviation.name + ending)).write_text(text, encoding="utf-8")
            paths.append(folder / (deviation.name + NARROWING))
    return load_experiments(paths)


def _is_ours(deviation: Deviation, plan: str) -> bool:
    """The source of a kernel comes back from the target. nasm is given only what this host sent."""
    trial = deviation.smallest
    source = trial.trial.item.source if trial.trial.item else trial.group.fields.get("code")
    return format_fields({"code": source}) in plan
