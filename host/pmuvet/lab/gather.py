"""Turns what a machine's child process left into runs of the lab's report."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from pmuvet.base.errors import Status
from pmuvet.image.logs import stream_capture
from pmuvet.judge.model import Run, Verdict
from pmuvet.judge.pipeline import judge
from pmuvet.lab.children import Child
from pmuvet.lab.result import Json
from pmuvet.log.capture import CAPTURE
from pmuvet.log.model import Boot, Problem
from pmuvet.log.reader import read_log
from pmuvet.run.fleet_report import Source


def source_of(child: Child) -> Source:
    log = child.machine.log or (child.report_folder or child.folder) / CAPTURE
    return Source(str(log), partial(_gather, child, log))


def _gather(child: Child, log: Path) -> list[Run]:
    reported = child.runs()
    boots = _boots(reported, log) or [Boot(None, problems=[child.why_no_report()])]
    runs = [judge(boot, str(log)) for boot in boots]
    asked: Json = {"required": list(child.machine.options.require), "expected": child.machine.expected}
    for run, its in zip(runs, reported or [asked], strict=True):
        run.required = its["required"]
        run.expected = {check: Verdict(verdict) for check, verdict in its["expected"].items()}
    if reported and child.status == Status.INCOMPLETE:
        # What the child said on its terminal is only for this one.
        problems = runs[-1].boot.problems
        known = {problem.text for problem in problems}
        detail = "; ".join(text for text in child.complaints() if text not in known)
        if problems:
            problems[-1] = replace(problems[-1], detail=detail)
        elif detail and all(run.status != Status.INCOMPLETE for run in runs):
            problems.append(Problem(None, "pmuvet failed after the run", detail))
    for run in runs:
        run.name = child.machine.name
    return runs


def _boots(reported: list[Json], log: Path) -> list[Boot]:
    """Those that the child reported, with every problem that it saw."""
    unread = iter(read_log(stream_capture(log).chunks) if reported else ())
    boots = []
    for run in reported:
        boot = next((boot for boot in unread if boot.id == run["boot"]), Boot(run["boot"]))
        boot.problems = [Problem(problem["line"], problem["text"]) for problem in run["problems"]]
        boots.append(boot)
    return boots
