"""Writes what a search found as experiments, which the judge then decides as it does any rule."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from pmuvet.plan.checks import CheckFile, load_experiments
from pmuvet.programs.pmu import PmuLayout
from pmuvet.programs.promises import all_promises
from pmuvet.programs.search import FOR_A_PROMISE, Modelled, Search
from pmuvet.programs.shrinker import Failure
from pmuvet.programs.source_text import script_of

Files = dict[str, dict[str, Any]]
"""The keys of each experiment, by its ID."""
_REPEATS, _MANY_REPEATS = 5, 60


def experiments(searches: Sequence[Search]) -> Files:
    """One for each cause of failure, and one for each promise that was always kept.

    The shortest failures come first, so that none of them meets what a longer one leaves behind.
    """
    files: Files = {}
    for search in searches:
        seen: Counter[str] = Counter()
        for promise, name, modelled, tries in _programs(search):
            seen[promise] += 1
            add_program(files, _id(promise, seen[promise]), name, modelled, search.pmu, tries)
    return files


def add_program(files: Files, check: str, name: str, modelled: Modelled, pmu: PmuLayout, tries: int) -> None:
    """The promise of the last line is the check's."""
    program, lines = modelled
    promise = all_promises()[lines[-1].promise]
    heading = {"id": check, "title": promise.text, "source": promise.source(pmu.driver)}
    table = {
        "name": name,
        "cpus": pmu.name,
        "kernels": program.kernel,
        "ring": program.ring,
        "turns": program.turns,
        "counters": pmu.counters[0],
        "witness": False,
        "prime": [],  # As in the search, which applies no workaround.
        "repeats": tries,
        "script": script_of(lines, pmu),
    }
    files.setdefault(check, heading | {"trials": []})["trials"].append(table)


def as_checks(files: Files) -> list[CheckFile]:
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        paths = [Path(folder, f"{check}.toml") for check in files]
        for path, keys in zip(paths, files.values(), strict=True):
            path.write_text(tomli_w.dumps(keys), encoding="utf-8")
        return load_experiments(paths)


def name_of(failure: Failure) -> str:
    """What it needs, by which known faults are looked up."""
    return ", ".join(sorted(failure.traits)) or "plain"


def check_ids() -> dict[str, tuple[()]]:
    """Every ID that such a file may have, for `--expect`."""
    return {_id(promise, n): () for promise in all_promises() for n in range(1, FOR_A_PROMISE + 1)}


def _id(promise: str, number: int) -> str:
    return f"program-{promise}" if number == 1 else f"program-{promise}-{number}"


def _programs(search: Search) -> Iterator[tuple[str, str, Modelled, int]]:
    failures = sorted(search.failures, key=lambda each: len(each.lines))
    for each in failures:
        yield each.promise, name_of(each), each[:2], _MANY_REPEATS if each.is_intermittent else _REPEATS
    # A promise at which programs failed is not said to hold, unless none of them failed again.
    broken = search.broken if failures else set()
    for promise in all_promises():
        if promise in search.examples and promise not in broken | {each.promise for each in failures}:
            yield promise, "an example", search.examples[promise], _REPEATS


def summary(searches: Sequence[Search], asked: int) -> dict[str, str]:
    """For the log's `begin` record (docs/formats.md)."""
    exercised = sum((each.exercised for each in searches), Counter[str]())
    promised = {name for each in searches for name in each.pmu.promises}
    return {
        "programs": str(asked),
        "seed": str(searches[0].seed),
        "ran": str(sum(each.ran for each in searches)),
        "deviated": str(sum(each.deviated for each in searches)),
        "exercised": ",".join(f"{name}:{exercised[name]}" for name in all_promises() if name in promised),
    }
