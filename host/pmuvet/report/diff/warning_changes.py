"""The warnings that one of two runs has and the other lacks."""

from collections.abc import Iterator

from pmuvet.judge.model import FAILING, Verdict
from pmuvet.judge.statistics import SIGNIFICANCE
from pmuvet.report.diff.chance import two_sided
from pmuvet.report.diff.snapshot import Snapshot
from pmuvet.report.words.warnings import Kind, RunWarning

_BY_CHANCE = (Kind.STORM, Kind.LATE, Kind.INVALID)
_NO_LOSS = (Kind.REDONE, Kind.READINGS, Kind.UNEXPECTED_PASS)


def changed_warnings(old: Snapshot, new: Snapshot) -> Iterator[tuple[str, object, str]]:
    if old.warnings is None or new.warnings is None:
        # A report that does not list them may have had any, but a hang is never taken as known.
        hangs = (each for each in new.warnings or () if each.kind == Kind.HANG)
        yield from (("coverage", each.checks[0], each.text) for each in hangs)
        return
    for word, own, other in ("gone", old, new), ("new", new, old):
        known = {(each.kind, check) for each in other.warnings or () for check in each.checks or [""]}
        for warning in own.warnings or ():
            is_known = all((warning.kind, check) in known for check in warning.checks or [""])
            if not is_known and _is_telling(warning, own, other):
                check = warning.checks[0] if len(warning.checks) == 1 else None
                yield "coverage", check, f"{word}: {warning.text}"


def _is_telling(warning: RunWarning, own: Snapshot, other: Snapshot) -> bool:
    if warning.kind not in _BY_CHANCE:
        return warning.kind not in _NO_LOSS
    verdicts, others = (
        {check["verdict"] for key, check in run.checks.items() if key.id in warning.checks}
        for run in (own, other)
    )
    if warning.kind == Kind.STORM and verdicts == {Verdict.REPRODUCED}:
        return False  # It is the erratum, whose verdict and rate speak for it.
    if verdicts != others and verdicts & set(FAILING):
        return True
    tries, other_tries = (
        sum(group.tries for key, group in run.groups.items() if key.check.id in warning.checks)
        for run in (own, other)
    )
    tries += warning.number * (warning.kind == Kind.INVALID)
    return two_sided(min(warning.number, tries), tries, 0, other_tries) < SIGNIFICANCE
