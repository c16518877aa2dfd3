"""The changes between two runs of one machine, less those that chance accounts for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pmuvet.judge.model import FAILING, Expectation
from pmuvet.judge.statistics import SIGNIFICANCE
from pmuvet.report.diff.chance import two_sided
from pmuvet.report.diff.filters import in_common
from pmuvet.report.diff.snapshot import Json, ReportedGroup, Snapshot
from pmuvet.report.diff.warning_changes import changed_warnings

_MATTERS_OF_RATE = {"reproduced", "not_reproduced", "inconclusive"}

_Found = Iterator[tuple[str, object, str]]


class Change(NamedTuple):
    machine: str
    source: str
    kind: str
    check: str | None
    text: str
    hypervisor: str | None = None


def changes_between(old: Snapshot, new: Snapshot) -> list[Change]:
    old, new = in_common(old, new)
    # A machine that said nothing has not lost its findings.
    parts = (
        (_machine, _verdicts, _limits, _findings, _counts, _rates, _surveys, _coverage, changed_warnings)
        if old.checks and new.checks
        else (_machine, _silence)
    )
    return _changes(new, (found for part in parts for found in part(old, new)))


def only_in_one(run: Snapshot, is_later: bool) -> list[Change]:
    text = f"The machine is only in the {'later' if is_later else 'earlier'} report."
    found = [("coverage", None, text), *(_news(run) if is_later else ())]
    return _changes(run, found)


def _changes(run: Snapshot, found: Iterable[tuple[str, object, str]]) -> list[Change]:
    return [
        Change(run.label, run.source, kind, None if check is None else str(check), text, run.hypervisor)
        for kind, check, text in found
    ]


def _surveys(old: Snapshot, new: Snapshot) -> _Found:
    for key, before in old.surveyed.items():
        if new.surveyed.get(key, before) != before:
            yield "survey", key, f"{before} -> {new.surveyed[key]}"
    for one, other, which in (old, new, "earlier"), (new, old, "later"):
        if only := len(one.surveyed.keys() - other.surveyed.keys()):
            yield "coverage", None, f"Events or forms that are only in the {which} survey: {only}."


def _machine(old: Snapshot, new: Snapshot) -> _Found:
    if old.machine and new.machine:
        if old.microcode != new.microcode:
            yield "microcode", None, f"{old.microcode} -> {new.microcode}"
        for name, value in old.machine.items():
            if value != new.machine[name] and (name != "counters" or (value and new.machine[name])):
                yield "machine", None, f"{name}: {value} -> {new.machine[name]}"
    if bool(old.problems) != bool(new.problems):
        text = (
            f"The run is now incomplete: {new.problems[-1]}" if new.problems else "The run is now complete."
        )
        yield "coverage", None, text


def _silence(old: Snapshot, new: Snapshot) -> _Found:
    if old.checks or new.checks:
        yield "coverage", None, f"Checks with a verdict: {len(old.checks)} -> {len(new.checks)}"
    if new.checks:
        yield from _news(new)


def _news(run: Snapshot) -> _Found:
    """What is wrong in a run with nothing to compare it to. Left unsaid, it would join the baseline."""
    for key, check in run.checks.items():
        if check["verdict"] in FAILING:
            yield "verdict", key, f"no verdict -> {_verdict(check)}"
    for finding in run.findings:
        yield "finding", None, f"new: {finding['kind']}. {finding['text']}"
    for warning in run.warnings or ():
        yield "coverage", None, f"new: {warning.text}"


def _verdicts(old: Snapshot, new: Snapshot) -> _Found:
    for key in (key for key in old.checks if key in new.checks):
        was, now = old.checks[key], new.checks[key]
        if was["verdict"] != now["verdict"] and not _is_chance(was, now):
            yield "verdict", key, f"{was['verdict']} -> {_verdict(now)}"


def _verdict(check: Json) -> str:
    notes = {Expectation.MET: " (expected)", Expectation.UNEXPECTED_PASS: " (unexpected pass)"}
    text = f"{check['verdict']}{notes.get(check['expectation'], '')}"
    return f"{text}. {' '.join(check['known_faults'])}" if check["known_faults"] else text


def _limits(old: Snapshot, new: Snapshot) -> _Found:
    """A limit's check holds whether or not the limit is needed."""
    for key in (key for key in old.checks if key in new.checks):
        if old.checks[key]["limit"] and new.checks[key]["limit"]:
            (was, before), (now, after) = old.checks[key]["limit"], new.checks[key]["limit"]
            if (
                was != now
                and two_sided(before.deviating, before.tries, after.deviating, after.tries) < SIGNIFICANCE
            ):
                yield "verdict", key, f"the limit: {was} -> {now}"


def _is_chance(was: Json, now: Json) -> bool:
    """A rare fault falls on either side of a threshold from one night to the next."""
    if not (was["rate"] and now["rate"] and {was["verdict"], now["verdict"]} <= _MATTERS_OF_RATE):
        return False
    numbers = (check["rate"][part] for check in (was, now) for part in ("hits", "tries"))
    return two_sided(*numbers) >= SIGNIFICANCE


def _findings(old: Snapshot, new: Snapshot) -> _Found:
    for word, own, other in ("gone", old, new), ("new", new, old):
        tested = {key.id for key in other.checks}
        for finding in own.findings:
            is_comparable = own is new or tested & set(finding["checks"])
            if is_comparable and not any(_are_alike(finding, each) for each in other.findings):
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
        p_value = two_sided(was.deviating, was.tries, now.deviating, now.tries)
        if p_value < SIGNIFICANCE / len(keys):
            rates = f"{was.deviating} of {was.tries} -> {now.deviating} of {now.tries}"
            yield "rate", key.check, f"{key}: {rates} tries deviate (p = {p_value:.1g})"


def _coverage(old: Snapshot, new: Snapshot) -> _Found:
    for own, other, verb in (old, new, "no longer"), (new, old, "newly"):
        for check in (check for check in own.checks if check not in other.checks):
            yield "coverage", check, f"{verb} tested: {_verdict(own.checks[check])}"
        alone: Counter[object] = Counter()
        for key, group in own.groups.items():
            if key.check in other.checks:
                alone[key.check] += len(
                    group.points.keys() - other.groups.get(key, ReportedGroup()).points.keys()
                )
        for name, trials in (+alone).items():
            yield "coverage", name, f"{trials} valid trials are {verb} there"
