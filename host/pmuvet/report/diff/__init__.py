"""What changed between two reports (docs/reports.md)."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from pmuvet.report.diff.changes import Change, changes_between, only_in_one
from pmuvet.report.diff.filters import expected_checks, without_checks
from pmuvet.report.diff.snapshot import Snapshot


def compare(
    before: Sequence[Snapshot], after: Sequence[Snapshot], without_expected: bool = False
) -> list[Change]:
    """`without_expected` leaves out the checks that the later run's `--expect` accounts for."""
    changes = []
    for old, new in _pairs(before, after):
        if without_expected and new and (ids := expected_checks(new)):
            old, new = old and without_checks(old, ids), without_checks(new, ids)
        if old and new:
            changes += changes_between(old, new)
        elif only := old or new:
            changes += only_in_one(only, is_later=not old)
    return changes


def _pairs(
    before: Sequence[Snapshot], after: Sequence[Snapshot]
) -> Iterator[tuple[Snapshot | None, Snapshot | None]]:
    """By a lab's names, of which the last run counts; else by the logs' file names; else in order."""
    if all(run.name for run in (*before, *after)):
        old, new = ({str(run.name): run for run in runs} for runs in (before, after))
    else:
        old, new = ({Path(run.log).name: run for run in runs} for runs in (before, after))
        if (len(old), len(new)) != (len(before), len(after)) or not old.keys() & new.keys():
            return zip_longest(before, after)
    return ((old.get(key), new.get(key)) for key in old | new)
