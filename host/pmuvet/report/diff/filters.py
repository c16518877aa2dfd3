"""Leaves out of a comparison what it should not speak of."""

from dataclasses import replace

from pmuvet.judge.model import FAILING, Expectation
from pmuvet.report.diff.snapshot import GroupKey, Json, ReportedGroup, Snapshot, TrialKey
from pmuvet.report.words.warnings import Kind

_FORESEEN = (Expectation.MET, Expectation.UNEXPECTED_PASS)


def in_common(old: Snapshot, new: Snapshot) -> tuple[Snapshot, Snapshot]:
    """Without the trials that only one can run, where SMT or the hypervisor differs.

    Between like machines every lost trial is news, so nothing is left out.
    """
    if all(old.machine.get(fact) == new.machine.get(fact) for fact in ("SMT", "hypervisor")):
        return old, new
    return _runnable_on(old, new), _runnable_on(new, old)


def _runnable_on(own: Snapshot, other: Snapshot) -> Snapshot:
    partly_run = {
        check for each in other.warnings or () if each.kind == Kind.PARTIAL for check in each.checks
    }

    def can_run(key: GroupKey, point: TrialKey) -> bool:
        if not (core := other.cores.get(key.check.core)):
            return True
        theirs = other.groups.get(key, ReportedGroup()).points
        if theirs and all(each.needs_smt for each in theirs) and not point.needs_smt:
            return False  # The check has one form for SMT, and this one for a core without it.
        lacks_counter = core.counters and point.counter not in (*core.counters, "any")
        return not lacks_counter and (core.has_smt or not point.needs_smt)

    groups: dict[GroupKey, ReportedGroup] = {}
    for key, group in own.groups.items():
        # The other's warning already says which of its groups did not run, and why.
        if key in other.groups or key.check.id not in partly_run:
            groups[key] = replace(
                group, points={p: each for p, each in group.points.items() if can_run(key, p)}
            )
    return replace(own, groups=groups)


def without_checks(run: Snapshot, ids: set[str]) -> Snapshot:
    """Also without the findings and warnings that are only about those checks."""

    def stays(checks: list[str]) -> bool:
        return not checks or not ids.issuperset(checks)

    return replace(
        run,
        checks={key: check for key, check in run.checks.items() if key.id not in ids},
        findings=[finding for finding in run.findings if stays(finding["checks"])],
        groups={key: group for key, group in run.groups.items() if key.check.id not in ids},
        warnings=run.warnings and [warning for warning in run.warnings if stays(warning.checks)],
    )


def expected_checks(run: Snapshot) -> set[str]:
    """Those that `--expect` lists, unless they fail in another way or have a finding beyond it."""
    with_news = {check for finding in run.findings if not finding["expected"] for check in finding["checks"]}
    with_news |= {key.id for key, check in run.checks.items() if _fails_unexpectedly(check)}
    return {key.id for key, check in run.checks.items() if check["expectation"] in _FORESEEN} - with_news


def _fails_unexpectedly(check: Json) -> bool:
    return check["verdict"] in FAILING and check["expectation"] != Expectation.MET
