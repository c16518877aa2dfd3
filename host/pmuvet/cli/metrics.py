"""`pmuvet metrics`."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from pmuvet.base.errors import UsageError
from pmuvet.base.option import items
from pmuvet.cli.options import SURVEY_OPTIONS, Folder, takes
from pmuvet.log.paper import paper_log
from pmuvet.metrics.local_tables import installed_tables
from pmuvet.metrics.tables import read_table
from pmuvet.plan.metric_surveys import ChosenMetrics, choose_metrics, metric_survey, paper_lines
from pmuvet.processors.catalogue import Processor, find_processor, load_processors
from pmuvet.processors.event_files import with_event_files
from pmuvet.run.collecting import collected, kept, set_up
from pmuvet.run.results import report_runs
from pmuvet.run.survey_plans import cores_of, expected_of, survey_plan
from pmuvet.targets.options import OPTIONS, RunOptions

_TARGETS = {"sim", "kvm", "local", "serial", "exec"}
_ON_PAPER = {"event_table", "expect"}


@takes(SURVEY_OPTIONS)
def metrics(
    options: RunOptions,
    output: Folder,
    cpu: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Check this processor's formulas on paper. With --serial or --exec, it names the target.",
        ),
    ] = None,
    metric_table: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Intel's, perf's or likwid's file or folder; by default those installed."
        ),
    ] = None,
    patterns: Annotated[
        list[str] | None,
        typer.Option("--metrics", metavar="PATTERN,...", help="Only these, such as '*flop*'."),
    ] = None,
) -> None:
    """Say of each metric whether its formula gives the right value."""
    paths, wanted = metric_table or [], items(patterns)
    if not all(wanted):
        raise UsageError("--metrics has an empty pattern")
    if cpu is None and not (options.sim or options.kvm or options.local):
        raise UsageError("give --cpu NAME, alone or beside --serial or --exec; or a target such as --local")
    tables = list(map(read_table, paths))
    expect_file, expected = expected_of(options.expect)
    inputs = [*options.inputs, *expect_file, *paths]

    @functools.cache
    def choose(*processors: Processor) -> list[ChosenMetrics]:
        return choose_metrics(processors, tables or installed_tables(processors), wanted)

    def lines(processors: Sequence[Processor], for_stick: Collection[int]) -> list[str]:
        return metric_survey(choose(*processors), for_stick)

    if options.given().keys() & _TARGETS:
        setup = set_up(options)
        judged = collected(setup, survey_plan(setup, cpu, lines), output, inputs, expected)
    else:
        for name in options.given().keys() - _ON_PAPER:
            raise UsageError(
                f"{OPTIONS[name].flag} needs a target, such as --sim; --cpu alone checks on paper"
            )
        processors = _named(cpu or "", with_event_files(load_processors(), options.event_table))
        log = paper_log({each.processor: paper_lines(each) for each in choose(*processors)})
        judged = kept(log, output, inputs, expected)
    with judged as (runs, folder):
        for each in runs:
            each.choice += [word for _ in paths for word in ("--metric-table", "FILE")]
            each.choice += ["--metrics", ",".join(wanted)] if wanted else []
        raise typer.Exit(report_runs(runs, folder, inputs))


def _named(cpu: str, processors: Sequence[Processor]) -> list[Processor]:
    """A hybrid chip's name means all its cores, with the P-cores first. Any other name means one core."""
    cores, named = cores_of(cpu, processors), find_processor(cpu.lower())
    if named and named.unit != "cpu_core":
        return [each for each in cores if each.name == named.name]
    return sorted(cores, key=lambda each: each.unit != "cpu_core")
