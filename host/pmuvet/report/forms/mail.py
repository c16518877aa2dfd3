"""A deviation's own text, which says all that the reader of a mail needs."""

from collections.abc import Iterator

from pmuvet.base.errors import printable
from pmuvet.findings.deviations import Deviation
from pmuvet.findings.experiments import KERNEL, SMALLEST, experiment_files
from pmuvet.findings.narrowing import find_narrowing
from pmuvet.judge.model import JudgedTrial
from pmuvet.report.words import machine, wording
from pmuvet.report.words.commands import experiment_command, folded
from pmuvet.report.words.headlines import describe_deviation
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.standing import describe_standing
from pmuvet.report.words.steps import steps
from pmuvet.report.words.widgets import wrap

MAIL = ".txt"


def mail_text(deviation: Deviation) -> str:
    return "\n\n".join(filter(None, _paragraphs(deviation))) + "\n"


def clearest_trial(deviation: Deviation) -> JudgedTrial:
    """The smallest one whose record lists its accesses, or else the smallest."""
    narrowing = find_narrowing(deviation)
    again = [narrowing.trial] if narrowing and narrowing.trial else []
    candidates = [deviation.smallest, *again, *deviation.trials]
    listed = (each for each in candidates if each.recurs and "writes" in each.trial.details)
    return next(listed, deviation.smallest)


def _paragraphs(deviation: Deviation) -> Iterator[str]:
    run, judged, trial = deviation.run, deviation.judged, clearest_trial(deviation)
    yield wrap(wording.banner(run))
    yield wrap(wording.describe_finding(deviation.finding) if deviation.finding else deviation.text)
    yield "\n".join(wrap(text, f"{label}:", 12) for label, text in machine.facts(run.boot).items())
    yield wrap(" ".join(wording.caveats(run)))
    fields = judged.check.fields
    event = f"{trial.group.decoded or trial.group.event} ({trial.group.fields.get('event')})"
    rows = {
        "Check": f"{judged.check.id}: {fields.get('title', '')}",
        "Source": fields.get("source"),
        "Expects": fields.get("prediction"),
        "Event": event if trial.uses_its_counter else None,
        "Counter": trial.trial.point.counter if trial.uses_its_counter else None,
        "Result": describe_deviation(trial),
    }
    yield "\n".join(wrap(text, f"{label}:", 12) for label, text in rows.items() if text)
    yield wrap(" ".join(dict.fromkeys([*remarks(run, judged), describe_standing(judged)])))
    if narrowing := find_narrowing(deviation):
        yield "Narrowed down in a further run:"
        yield "\n".join(wrap(each, "  -", 4) for each in narrowing.sentences())
    yield "To see it without pmuvet\n------------------------"
    for block in steps(trial, judged.core, run.boot):
        yield wrap(block.text)
        yield "\n".join(f"  {printable(line)}" for line in block.code)
    if files := experiment_files(deviation, machine.describe_source(run.boot)):
        yield "To see it with pmuvet\n---------------------"
        name = deviation.name + SMALLEST
        beside = f", beside the kernel's source {deviation.name}{KERNEL}" if KERNEL in files else ""
        yield wrap(f"Save this as {name}{beside}:")
        yield "\n".join(f"  {printable(line)}".rstrip() for line in files[SMALLEST].splitlines())
        yield "and run:"
        yield folded(printable(experiment_command(run, name)))
