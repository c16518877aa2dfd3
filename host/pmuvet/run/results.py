"""Writes the report on judged runs, and prints them."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from pmuvet.base.errors import Status
from pmuvet.findings.deviations import list_deviations
from pmuvet.judge.fitness import fitnesses
from pmuvet.judge.model import Run
from pmuvet.report.folder.files import describe_files, write_parts, write_reports
from pmuvet.report.folder.parts import RunParts
from pmuvet.report.terminal.details import print_run
from pmuvet.report.terminal.fleet_tables import print_fleet
from pmuvet.report.terminal.next_steps import print_next_steps
from pmuvet.report.terminal.overview import print_overview
from pmuvet.report.words.fleet import outline
from pmuvet.report.words.widgets import plain


def report_runs(
    runs: Sequence[Run],
    folder: Path,
    inputs: Sequence[Path] = (),
    verbose: bool = True,
    old_logs: Sequence[str] = (),
    records: bytes = b"",
) -> Status:
    console = Console()
    try:
        write_reports(runs, folder, inputs, old_logs, records)
    except OSError:
        _print_runs(console, runs, folder, True)  # The terminal is then the only place for the verdicts.
        raise
    _print_runs(console, runs, folder, verbose)
    console.print(plain(describe_files(folder)), soft_wrap=True)
    return max(judged.status for judged in runs)


def report_fleet(
    runs: Sequence[RunParts], folder: Path, inputs: Sequence[Path], old_logs: Sequence[str], records: bytes
) -> Status:
    console = Console()
    print_fleet(console, [each.outline for each in runs])
    write_parts(runs, folder, inputs, old_logs, records)
    console.print(plain(describe_files(folder)), soft_wrap=True)
    return max(each.outline.status for each in runs)


def _print_runs(console: Console, runs: Sequence[Run], folder: Path, verbose: bool) -> None:
    deviations = list_deviations(runs)
    for number, judged in enumerate(runs, 1):
        if len(runs) > 1:
            console.rule(plain(f"Run {number} of {len(runs)}: {judged.log}"))
        is_brief = not verbose and (not judged.surveys or any(fitnesses(judged.checks)))
        (print_overview if is_brief else print_run)(console, judged)
        print_next_steps(console, judged, deviations, folder)
    if len(runs) > 1:
        console.rule(plain("Machines by checks"))
        print_fleet(console, list(map(outline, runs)))
