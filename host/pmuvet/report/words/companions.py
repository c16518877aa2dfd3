"""The events of a check: their decoded names, and what the counters in `also` read."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from pmuvet.judge.model import JudgedCheck, JudgedTrial
from pmuvet.log.model import Fields
from pmuvet.report.words.widgets import add_row, new_table, plain, span


def companion_counts(trials: Sequence[JudgedTrial], index: int) -> list[int]:
    """LONG - SHORT of one counter in `also`, for each outcome that has it."""
    slopes = (trial.measure.slopes(attempt)[1:] for trial in trials for attempt in trial.tries)
    return [also[index] for also in slopes if index < len(also)]


def event_lines(check: JudgedCheck) -> Iterator[RenderableType]:
    groups = [group for group in check.check.groups.values() if group.trials]
    table = new_table("beside", "kernel", "also", "thread", "counter", "observed", numeric=1)
    for group in groups:
        trials = [trial for trial in check.trials if trial.group is group]
        for index, (owner, _, event) in enumerate(group.companions):
            if counts := companion_counts(trials, index):
                given = (group.companions_in(trial.trial)[index].counter for trial in trials if trial.valid)
                counter = ",".join(dict.fromkeys(given))
                add_row(
                    table, group.name, group.fields.get("kernel", ""), event, owner, counter, span(counts)
                )
    if table.row_count:
        yield table
    for event, decoded in dict.fromkeys((group.event, group.decoded) for group in groups if group.decoded):
        yield plain(f"{event} = {decoded}", "dim")


def registers(fields: Fields) -> dict[str, str]:
    """A trial's control registers, as it read them back."""
    pairs = (item.partition(":") for item in filter(None, fields.get("regs", "").split(",")))
    return {f"0x{msr}": f"0x{value}" for msr, _, value in pairs}
