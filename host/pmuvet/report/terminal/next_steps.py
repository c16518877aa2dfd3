"""The end of the terminal's output: what each deviation follows, and what to do next."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from pmuvet.base.errors import Status
from pmuvet.findings.deviations import FOLDER, Deviation
from pmuvet.findings.narrowing import find_narrowing
from pmuvet.judge.fitness import fitnesses
from pmuvet.judge.model import Run
from pmuvet.report.forms.mail import MAIL
from pmuvet.report.words.advice import advise, next_step
from pmuvet.report.words.widgets import plain, wrap

_MOST_TOLD = 3


def print_next_steps(console: Console, run: Run, deviations: Sequence[Deviation], folder: Path) -> None:
    """`deviations` may hold other runs' too."""
    new = [each for each in deviations if each.run is run and not each.is_expected]
    # The answer on record and replay has to stay on the screen.
    for each in () if any(fitnesses(run.checks)) else new[:_MOST_TOLD]:
        if narrowing := find_narrowing(each):
            console.print()
            console.print(plain(f"{each.name}, narrowed down in a further run:", "bold"))
            for sentence in narrowing.sentences():
                console.print(Text(wrap(sentence, "  -", 4, console.width)), soft_wrap=True)
    if not new or run.status != Status.UNEXPLAINED:
        console.print(plain(f"Next: {next_step(run)}"))
        return
    advice = advise(new[0], folder)
    console.print()
    console.print(plain(f"Next: {advice.text}:"))
    console.print(plain(f"  {advice.command}"), soft_wrap=True)
    others = f", and {len(new) - 1} more in {folder / FOLDER}" if len(new) > 1 else ""
    console.print(plain(f"To report it, send: {folder / new[0].path(MAIL)}{others}"), soft_wrap=True)
    console.print(
        plain(f"  and the zip file from: {shlex.join(['pmuvet', 'bundle', str(folder), '-o', 'run.zip'])}"),
        soft_wrap=True,
    )
