"""The files in a report's findings/, and their entries in report.json."""

from collections.abc import Sequence
from typing import Any

from pmuvet.findings.deviations import Deviation, list_deviations
from pmuvet.findings.experiments import KERNEL, NARROWING, SMALLEST, experiment_files
from pmuvet.findings.narrowing import find_narrowing
from pmuvet.judge.model import Run
from pmuvet.report.forms.mail import MAIL, mail_text
from pmuvet.report.words import machine
from pmuvet.report.words.advice import advise


def finding_files(runs: Sequence[Run]) -> dict[str, str]:
    """The text of each, by its path in the report's folder."""
    files: dict[str, str] = {}
    for each in list_deviations(runs):
        texts = experiment_files(each, machine.describe_source(each.run.boot)) | {MAIL: mail_text(each)}
        files |= {each.path(ending): text for ending, text in texts.items()}
    return files


def deviation_entry(deviation: Deviation) -> dict[str, Any]:
    endings, narrowing, advice = experiment_files(deviation), find_narrowing(deviation), advise(deviation)
    names = {"experiment": SMALLEST, "narrowing_experiment": NARROWING, "kernel": KERNEL}
    return {
        "name": deviation.name,
        "text": deviation.text,
        "check": deviation.judged.check.id,
        "expected": deviation.is_expected,
        "line": deviation.smallest.trial.line,
        "mail": deviation.path(MAIL),
        **{key: deviation.path(ending) if ending in endings else None for key, ending in names.items()},
        "narrowing": narrowing
        and {
            "text": " ".join(narrowing.sentences()),
            "came_back": narrowing.trial is not None,
            "follows": narrowing.follows,
            "ruled_out": narrowing.ruled_out,
            "untried": narrowing.untried,
        },
        "next": advice._asdict(),
    }
