"""Makes the plan of a survey for the processors that a target has, and reads what is expected of it."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pmuvet.base.errors import UsageError, complain, unknown
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.judge.model import Verdict
from pmuvet.judge.survey import KINDS
from pmuvet.plan.checks import check_names
from pmuvet.plan.compiler import plan_text
from pmuvet.plan.surveys import controls
from pmuvet.processors.catalogue import Processor, find_processor, load_processors, processor_names
from pmuvet.processors.event_files import with_event_files
from pmuvet.run.collecting import Setup
from pmuvet.run.probe import own_processors, unmodelled, without_events

Lines = Callable[[Sequence[Processor], Collection[int]], list[str]]
"""Takes the processors, and the codes of the events that only the stick may be given."""


def cores_of(cpu: str, processors: Sequence[Processor]) -> list[Processor]:
    """Each kind of core of the chip with this name."""
    if not (named := find_processor(cpu.lower())):
        raise unknown("CPU", cpu, processor_names())
    return [each for each in processors if each.chip == named.chip]


def survey_plan(setup: Setup, cpu: str | None, lines: Lines) -> str:
    processors = with_event_files(load_processors(), setup.options.event_table)
    chosen = own_processors(setup.options, processors) if cpu is None else cores_of(cpu, processors)
    planned = lines(chosen, ())
    refused = unmodelled(setup.options, processors, planned)
    if refused and setup.options.hypervisor:
        planned = without_events(planned, refused)
        if not any(line.startswith("event ") for line in planned):
            raise UsageError("the simulator models none of these events; docs/simulator.md lists its own")
        complain(f"events that the simulator does not model are left out: {len(refused)}")
    elif refused:
        planned = lines(chosen, refused)
    return plan_text([*planned, *controls(chosen)], processors, setup.options.ending, setup.settings)


def expected_of(expect: str | None) -> tuple[list[Path], dict[str, Verdict]]:
    """The file, if there is one, and what it lists. One file may serve every command."""
    if expect is None:
        return [], {}
    file = find_expect_file(expect)
    return [file], read_expected(file, {**check_names(()), **dict.fromkeys(KINDS, ())})
