"""Writes what a search found as experiments, which the judge then decides as it does any rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pmuvet.programs.promises import all_promises
from pmuvet.programs.search import FOR_A_PROMISE, Modelled, Search
from pmuvet.programs.source_text import script_of

_REPEATS = 5


def experiments(searches: Sequence[Search]) -> list[dict[str, Any]]:
    """The keys of each file: one for each cause of failure, and one for each promise that was always kept.

    The shortest failures come first, so that none of them meets what a longer one leaves behind.
    """
    files: dict[str, dict[str, Any]] = {}
    for search in searches:
        seen: Counter[str] = Counter()
        for promise, name, (program, lines) in _programs(search):
            seen[promise] += 1
            own_id = _id(promise, seen[promise])
            heading = {
                "id": own_id,
                "title": all_promises()[promise].text,
                "source": all_promises()[promise].source(search.pmu.driver),
            }
            table = {
                "name": name,
                "cpus": search.pmu.name,
                "kernels": program.kernel,
                "ring": program.ring,
                "turns": program.turns,
                "counters": search.pmu.counters[0],
                "witness": False,
                "repeats": _REPEATS,
                "script": script_of(lines, search.pmu),
            }
            files.setdefault(own_id, heading | {"trials": []})["trials"].append(table)
    return list(files.values())


def check_ids() -> dict[str, tuple[()]]:
    """Every ID that such a file may have, for `--expect`."""
    return {_id(promise, n): () for promise in all_promises() for n in range(1, FOR_A_PROMISE + 1)}


def _id(promise: str, number: int) -> str:
    return f"program-{promise}" if number == 1 else f"program-{promise}-{number}"


def _programs(search: Search) -> Iterator[tuple[str, str, Modelled]]:
    """A failure is named by what it needs, by which a hypervisor's known faults are looked up."""
    failures = sorted(search.failures, key=lambda each: len(each.lines))
    for each in failures:
        yield each.promise, ", ".join(sorted(each.traits)) or "plain", (each.program, each.lines)
    # A promise at which programs failed is not said to hold, unless none of them failed again.
    broken = search.broken if failures else set()
    for promise in all_promises():
        if promise in search.examples and promise not in broken | {each.promise for each in failures}:
            yield promise, "an example", search.examples[promise]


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
