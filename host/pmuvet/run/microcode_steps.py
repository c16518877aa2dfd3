"""Runs a plan under each of several microcode revisions, and says where each verdict first changes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from pmuvet.judge.model import Verdict
from pmuvet.processors.microcode import revisions_for, up_to
from pmuvet.report.diff.changes import changes_between
from pmuvet.report.diff.snapshot import Snapshot, read_report
from pmuvet.run.collecting import Setup
from pmuvet.run.probe import find_signature
from pmuvet.run.session import end_before_next_boot


def lower_revisions(setup: Setup) -> Iterator[tuple[str, Setup]]:
    """In rising order, each with the name of its folder. The highest is left to the run itself."""
    updates = setup.settings.microcode
    if len(revisions_for(updates)) < 2:
        return
    signature = setup.signature or find_signature(setup.options, setup.target)
    options = replace(setup.options, narrow=False, end=end_before_next_boot(setup.target))
    for revision in revisions_for(updates, signature)[:-1]:
        settings = replace(setup.settings, microcode=up_to(updates, revision), hold=0)
        yield f"microcode-{revision:x}", replace(setup, options=options, settings=settings)


def first_changes(folders: Sequence[Path]) -> list[str]:
    """The folders hold reports, in the order of their revisions."""
    reports = [read_report(each) for each in folders]
    firsts: dict[str, str] = {}
    for old, new in pairwise(reports):
        for check, text in _changes(old[-1], new[-1]):
            firsts.setdefault(check, f"{check} first changes at microcode {new[-1].microcode}: {text}")
    loaded = ", ".join(dict.fromkeys(str(each[-1].microcode) for each in reports))
    return [f"It ran under microcode {loaded}.", *(firsts.values() or ["No verdict changes between them."])]


def _changes(old: Snapshot, new: Snapshot) -> Iterator[tuple[str, str]]:
    """Those that chance accounts for are left out, as `diff` does."""
    earlier = set(map(str, old.checks))
    for change in changes_between(old, new):
        if change.kind == "verdict" and change.check in earlier:
            yield str(change.check), change.text
    for key in [key for key in (*old.checks, *new.checks) if (key in old.checks) != (key in new.checks)]:
        verdicts = (
            each.checks[key]["verdict"] if key in each.checks else Verdict.NOT_APPLICABLE
            for each in (old, new)
        )
        yield str(key), " -> ".join(verdicts)
