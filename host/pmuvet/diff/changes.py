"""The changes between two runs of one machine, less those that chance accounts for."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pmuvet.diff.snapshot import Json, Snapshot
from pmuvet.judge.statistics import SIGNIFICANCE, fisher_greater

_MATTERS_OF_RATE = {"reproduced", "not_reproduced", "inconclusive"}

_Found = Iterator[tuple[str, object, str]]


class Change(NamedTuple):
    machine: str
    source: str
    kind: str
    check: str | None
    text: str


def changes_between(old: Snapshot, new: Snapshot) -> list[Change]:
    # A machine that said nothing has not lost its findings.
    parts = (
        (_machine, _verdicts, _findings, _counts, _rates, _coverage)
        if old.checks and new.checks
        else (_machine, _silence)
    )
    return [
        Change(new.label, new.source, kind, None if check is None else str(check), text)
        for part in parts
        for kind, check, text in part(old, new)
    ]


def _machine(old: Snapshot, new: Snapshot) -> _Found:
    if old.machine and new.machine:
        if old.microcode != new.microcode:
            yield "microcode", None, f"{old.microcode} -> {new.microcode}"
        for name, value in old.machine.items():
            if value != new.machine[name]:
                yield "machine", None, f"{name}: {value} -> {new.machine[name]}"
    if bool(old.problems) != bool(new.problems):
        text = (
            f"The run is now incomplete: {new.problems[-1]}" if new.problems else "The run is now complete."
        )
        yield "coverage", None, text


def _silence(old: Snapshot, new: Snapshot) -> _Found:
    if old.checks or new.checks:
        yield "coverage", None, f"Checks with a verdict: {len(old.checks)} -> {len(new.checks)}"


def _p_value(hits: int, tries: int, other_hits: int, other_tries: int) -> float:
    """Fisher's exact test, two-sided."""
    return 2 * min(
        fisher_greater(hits, tries, other_hits, other_tries),
        fisher_greater(other_hits, other_tries, hits, tries),
    )


def _verdicts(old: Snapshot, new: Snapshot) -> _Found:
    for key in (key for key in old.checks if key in new.checks):
        was, now = old.checks[key], new.checks[key]
        if was["verdict"] != now["verdict"] and not _is_chance(was, now):
            yield "verdict", key, f"{was['verdict']} -> {now['verdict']}"


def _is_chance(was: Json, now: Json) -> bool:
    """A rare fault falls on either side of a threshold from one night to the next."""
    if not (was["rate"] and now["rate"] and {was["verdict"], now["verdict"]} <= _MATTERS_OF_RATE):
        return False
    numbers = (check["rate"][part] for check in (was, now) for part in ("hits", "tries"))
    return _p_value(*numbers) >= SIGNIFICANCE


def _findings(old: Snapshot, new: Snapshot) -> _Found:
    for word, own, other in ("gone", old, new), ("new", new, old):
        tested = {key.id for key in other.checks}
        for finding in own.findings:
            if tested & set(finding["checks"]) and not any(
                _are_alike(finding, each) for each in other.findings
            ):
                yield "finding", None, f"{word}: {finding['kind']}. {finding['text']}"


def _are_alike(one: Json, other: Json) -> bool:
    if (one["kind"], one["scope"]) != (other["kind"], other["scope"]):
        return False
    if one["range"] and other["range"]:
        return bool(one["range"][0] <= other["range"][1] and other["range"][0] <= one["range"][1])
    return bool(one["checks"] == other["checks"] if one["value"] is None else one["value"] == other["value"])


def _counts(old: Snapshot, new: Snapshot) -> _Found:
    """A trigger's count is not exact: its verdict and its rate speak for it."""
    for key in (key for key in old.groups if key in new.groups and key.role != "trigger"):
        was, now = old.groups[key], new.groups[key]
        moves: Counter[tuple[int, int, int]] = Counter()
        for point in was.counts.keys() & now.counts.keys():
            first, second = was.counts[point], now.counts[point]
            before, after = first.observed - first.expected, second.observed - second.expected
            both_in_both = {before, after} <= was.deviations & now.deviations
            if abs(after - before) > first.slack + second.slack and not both_in_both:
                moves[first.observed, second.observed, second.expected] += 1
        for (before, after, expected), trials in sorted(moves.items()):
            yield "count", key.check, f"{key}: {before} -> {after} (expected {expected}) in {trials} trials"


def _rates(old: Snapshot, new: Snapshot) -> _Found:
    """The groups share the level, so that at most one comparison in a hundred has a false change."""
    keys = [
        key for key in old.groups if key in new.groups and old.groups[key].tries and new.groups[key].tries
    ]
    for key in keys:
        was, now = old.groups[key], new.groups[key]
        p_value = _p_value(was.deviating, was.tries, now.deviating, now.tries)
        if p_value < SIGNIFICANCE / len(keys):
            rates = f"{was.deviating} of {was.tries} -> {now.deviating} of {now.tries}"
            yield "rate", key.check, f"{key}: {rates} tries deviate (p = {p_value:.1g})"


def _coverage(old: Snapshot, new: Snapshot) -> _Found:
    for own, other, verb in (old, new, "no longer"), (new, old, "newly"):
        for check in (check for check in own.checks if check not in other.checks):
            yield "coverage", check, f"{verb} tested: {own.checks[check]['verdict']}"
        alone: Counter[object] = Counter()
        for key, group in own.groups.items():
            if key.check in other.checks:
                alone[key.check] += len(
                    group.points - (other.groups[key].points if key in other.groups else set())
                )
        for name, trials in (+alone).items():
            yield "coverage", name, f"{trials} valid trials are {verb} there"
