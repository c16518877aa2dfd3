"""Writes the smallest trial of each discovered fault as an experiment that can be run again."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.judge.model import Finding, Run
from pmuvet.log.model import ANY_COUNTER
from pmuvet.report import machine

DISCOVERY = "discover"
FOLDER = "findings"
_REPEATS = 5


def experiment_files(runs: Sequence[Run]) -> dict[int, str]:
    """By the `id` of each finding that has one: its path in the report's folder."""
    seen: Counter[str] = Counter()
    paths = {}
    for _, finding in _discovered(runs):
        seen[finding.kind] += 1
        suffix = f"-{seen[finding.kind]}" if seen[finding.kind] > 1 else ""
        paths[id(finding)] = f"{FOLDER}/{finding.kind}{suffix}.toml"
    return paths


def finding_files(runs: Sequence[Run]) -> dict[str, str]:
    """The text of each file in `FOLDER`, by its path in the report's folder."""
    paths = experiment_files(runs)
    return {paths[id(finding)]: _experiment(run, finding) for run, finding in _discovered(runs)}


def describe_finding_files(runs: Sequence[Run], folder: Path) -> list[str]:
    paths = ", ".join(str(folder / name) for name in experiment_files(runs).values())
    return [f"To see each fault again, run --experiment on: {paths}"] if paths else []


def _discovered(runs: Sequence[Run]) -> Iterator[tuple[Run, Finding]]:
    for run in runs:
        for finding in run.findings:
            if finding.trials and finding.smallest.check.id == DISCOVERY:
                yield run, finding


def _experiment(run: Run, finding: Finding) -> str:
    trial = finding.smallest
    group, point = trial.group, trial.trial.point
    core = next(check.core for check in run.checks if trial in check.trials)
    counters = [each for each in (point.counter, trial.reference) if each not in (None, ANY_COUNTER)]
    keys = {
        "title": finding.text,
        "source": f"pmuvet discover ({machine.describe_source(run.boot)})",
        "cpus": core.fields.get("name"),
        "measure": group.measure,
        "events": group.event,
        "kernels": group.fields.get("kernel"),
        "ring": group.ring,
        "turns": point.turns,
        "counters": counters[0] if len(counters) == 1 else counters or None,
        "threads": point.thread,
        "siblings": "halt" if point.sibling == "none" else point.sibling,
        "periods": point.period,
        "learn": group.fields.get("learn"),
        "repeats": _REPEATS,
    }
    return "".join(f"{key} = {_value(value)}\n" for key, value in keys.items() if value is not None)


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    text = re.sub(r"[^ -~]", "?", str(value))
    return text if text.isdecimal() else json.dumps(text)
