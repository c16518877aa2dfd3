"""One screen in the terminal: the machine, what was covered, and the verdicts."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence

from rich.console import Console

from pmuvet.base.errors import printable
from pmuvet.judge.fitness import Fitness, fitnesses
from pmuvet.judge.model import Run, Verdict
from pmuvet.log.source import hypervisor_of
from pmuvet.report.terminal.details import STYLES, print_answer, print_problems, was_asked_for
from pmuvet.report.words import wording
from pmuvet.report.words.headlines import headline, limit_conclusion
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.replay_text import replay_rows
from pmuvet.report.words.warnings import Kind, warnings
from pmuvet.report.words.widgets import plain

_INDENT = 16
_MOST_FINDINGS = 5
_Row = Callable[[str, str, str], None]
"""Prints a label, a text beside it, and the label in a style."""
_ANSWERS = {True: ("fit", "bold green"), False: ("not fit", "bold red"), None: ("undecided", "bold magenta")}
_LISTED = (Verdict.HOLDS, Verdict.NOT_REPRODUCED)


def print_overview(console: Console, run: Run) -> None:
    def row(label: str, text: str, style: str = "") -> None:
        width = max(console.width - _INDENT, 20)
        for line in textwrap.wrap(printable(text), width, break_on_hyphens=False, break_long_words=False):
            console.print(plain(label.ljust(_INDENT), style) + plain(line), soft_wrap=True)
            label = ""

    console.print(plain(wording.banner(run), "bold yellow"))
    facts = wording.facts(run)
    labels = ("Processor", "Hypervisor", "Measured") if hypervisor_of(run.boot) else ("Processor", "Measured")
    for label in filter(facts.__contains__, (*labels, "Programs", "Exercised")):
        row(label, facts[label])
    for note in (*wording.caveats(run), *run.boot.notes):
        row("Note", note)
    console.print()
    if answers := list(fitnesses(run.checks)):
        _print_fitness(row, run, answers)
    else:
        _print_verdicts(row, run)
    found = warnings(run)
    for warning in found:
        if warning.kind in (Kind.UNMET, Kind.PROCESSOR, Kind.HANG, Kind.UNEXPECTED_PASS, Kind.EXCEPTION):
            row("Warning", warning.text, "yellow")
    print_problems(console, run)
    print_answer(console, run, found)


def _print_fitness(row: _Row, run: Run, answers: Sequence[Fitness]) -> None:
    for fitness in answers:
        label, style = _ANSWERS[fitness.is_fit]
        row(label, wording.describe_fitness(run, fitness), style)
        for label, text in replay_rows(fitness):
            row(f"  {label}", text, "")
        for remark in remarks(run, fitness.tests):
            row("  Note", remark, "")


def _print_verdicts(row: _Row, run: Run) -> None:
    findings = sorted(run.findings, key=run.expects)
    for finding in findings[:_MOST_FINDINGS]:
        row("finding", wording.state_finding(run, finding), "bold red")
    if more := findings[_MOST_FINDINGS:]:
        row("finding", f"and {len(more)} more", "bold red")

    # A clean check is named once, for all the kinds of core on which it is clean.
    clean: dict[Verdict, dict[str, None]] = defaultdict(dict)
    others = [each for each in run.checks if each.decision.verdict not in (*_LISTED, Verdict.NOT_APPLICABLE)]
    mixed = {each.check.id for each in others}
    for judged in wording.by_gravity(run):
        verdict, name = judged.decision.verdict, wording.name_check(run, judged)
        is_wanted = judged.trials or was_asked_for(judged) or not wording.is_judged(run)
        if verdict in _LISTED and not limit_conclusion(judged):
            clean[verdict][name if judged.check.id in mixed else judged.check.id] = None
        elif verdict != Verdict.NOT_APPLICABLE or is_wanted:
            row(verdict, f"{name}: {headline(judged)}", STYLES[verdict])
            for remark in remarks(run, judged):
                row("", remark, "")
    for verdict, names in clean.items():
        row(verdict, ", ".join(names), STYLES[verdict])
    row("Linux's driver", wording.describe_needs(run), "")
