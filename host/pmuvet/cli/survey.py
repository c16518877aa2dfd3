"""`pmuvet survey` and `pmuvet measure`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.base.errors import Status, UsageError, complain, unknown
from pmuvet.base.option import items
from pmuvet.cli.options import SURVEY_OPTIONS, Folder, JsonOption, takes
from pmuvet.events.config_files import read_config
from pmuvet.events.syntax import split_list
from pmuvet.findings.deviations import list_deviations
from pmuvet.judge.model import Run
from pmuvet.kernels.gnu_syntax import SYNTAXES
from pmuvet.plan.replay_surveys import replay_survey
from pmuvet.plan.snippets import snippet_kernels
from pmuvet.plan.surveys import event_survey, measurement, opcode_survey
from pmuvet.report.folder.files import write_reports
from pmuvet.report.terminal.next_steps import print_next_steps
from pmuvet.report.words import machine, wording
from pmuvet.report.words.survey_text import survey_json, survey_lines
from pmuvet.report.words.widgets import plain
from pmuvet.run.collecting import collected, set_up
from pmuvet.run.results import report_runs
from pmuvet.run.survey_plans import Lines, expected_of, survey_plan
from pmuvet.targets.options import RunOptions

Cpu = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The processor behind --serial or --exec, for a much shorter plan."),
]


@takes(SURVEY_OPTIONS)
def survey(
    options: RunOptions,
    output: Folder,
    events: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN,...", help="Only these, such as 'br_inst*'.")
    ] = None,
    opcodes: Annotated[
        bool, typer.Option("--opcodes", help="Count every form of instruction instead.")
    ] = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="Say whether the events are fit for record and replay.")
    ] = False,
    cpu: Cpu = None,
) -> None:
    """Say of every event, or of every instruction, whether it is counted as claimed."""
    patterns = items(events)
    if opcodes and patterns:
        raise UsageError("--opcodes counts instructions, branches, loads and stores; leave out --events")
    if opcodes and replay:
        raise UsageError("--replay tests events; leave out --opcodes")
    if not all(patterns):
        raise UsageError("--events has an empty pattern")
    expect_file, expected = expected_of(options.expect)
    setup = set_up(options)
    of_events = replay_survey if replay else event_survey
    lines: Lines = opcode_survey if opcodes else lambda chosen, left: of_events(chosen, patterns, left)
    inputs = [*options.inputs, *expect_file]
    with collected(setup, survey_plan(setup, cpu, lines), output, inputs, expected) as (runs, folder):
        for each in runs:
            each.choice += ["--events", ",".join(patterns)] if patterns else []
        raise typer.Exit(report_runs(runs, folder, inputs, verbose=False))


@takes(SURVEY_OPTIONS)
def measure(
    options: RunOptions,
    assembly: Annotated[str, typer.Argument(metavar="ASSEMBLY", help="With ; between instructions.")],
    events: Annotated[
        list[str] | None,
        typer.Option("-e", "--events", metavar="EVENT,...", help="By default instructions and cycles."),
    ] = None,
    setup_code: Annotated[
        str, typer.Option("--setup", metavar="ASSEMBLY", help="Runs once, uncounted.")
    ] = "",
    syntax: Annotated[
        str, typer.Option(metavar="nasm|intel|att", help="intel is nanoBench's; nasm by default.")
    ] = "nasm",
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Count the events of this config file of nanoBench's.")
    ] = None,
    ring: Annotated[int, typer.Option(metavar="0|3", help="The ring to run it in; 3 by default.")] = 3,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Keep the log and a report here.")
    ] = None,
    cpu: Cpu = None,
) -> None:
    """Print each event's count for one run of a snippet."""
    if ring not in (0, 3):
        raise UsageError(f"bad ring {ring}; give 0 or 3")
    if syntax not in ("nasm", *SYNTAXES):
        raise unknown("syntax", syntax, ["nasm", *SYNTAXES])
    usual = [] if events else ["instructions", "cycles"]
    typed = [*usual, *(name for text in events or () for group in split_list(text) for name in group)]
    names = [*((name, name) for name in typed), *(read_config(config) if config else ())]
    expect_file, expected = expected_of(options.expect)
    if not output:  # There is nowhere to keep what narrowing would show.
        options = replace(options, narrow=False)
    setup = set_up(options)
    head, kernels, one_run = snippet_kernels(assembly, setup_code, bool(options.hypervisor), syntax)
    plan = survey_plan(
        setup, cpu, lambda chosen, left: head + measurement(chosen, names, kernels, one_run, ring, left)
    )
    inputs = [*options.inputs, *expect_file, *filter(None, [config])]
    with (
        tempfile.TemporaryDirectory(prefix="pmuvet-") as scratch,
        collected(setup, plan, output or Path(scratch), inputs, expected) as (runs, folder),
    ):
        if output:
            write_reports(runs, folder, inputs)
        _print_measured(runs[-1], as_json)
        if output and not as_json and (deviations := list_deviations(runs)):
            print_next_steps(Console(), runs[-1], deviations, folder)
    raise typer.Exit(runs[-1].status if runs[-1].surveys else Status.INCOMPLETE)


def _print_measured(run: Run, as_json: bool) -> None:
    for problem in run.boot.problems:
        complain(problem)
    for note in run.boot.notes:
        complain(note)
    if as_json:
        origin = {"source": machine.source(run.boot), "hypervisor": machine.hypervisor(run.boot)}
        print(json.dumps(origin | {"events": survey_json(run).get("measured", [])}, indent=1))
        return
    console = Console()
    console.print(plain(wording.banner(run), "bold yellow"))
    for judged, result in run.surveys:
        console.print(
            plain(judged.core.label, "bold"), *survey_lines(result), plain(judged.decision.reason), sep="\n"
        )
