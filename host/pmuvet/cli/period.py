"""`pmuvet period`."""

import itertools
import json
from typing import Annotated

import typer
from rich.console import Console

from pmuvet import events
from pmuvet.base.errors import UsageError
from pmuvet.cli.options import CpuOption, EventTables, JsonOption
from pmuvet.events.cpus import find_cpu
from pmuvet.events.model import Encoding
from pmuvet.processors.periods import Pacer, limit_for
from pmuvet.processors.registers import AMD
from pmuvet.report.words.widgets import plain

_CODE = 0xFFFF
_MOST_INTERRUPTS = 100_000


def period(
    event: Annotated[str, typer.Argument(metavar="EVENT", help="An event string; it may end in :p to :ppp.")],
    length: Annotated[
        int | None,
        typer.Argument(
            metavar="[N]", min=1, max=(1 << 63) - 1, help="The period, unless EVENT has period=N."
        ),
    ] = None,
    cpu: CpuOption = ...,  # type: ignore[assignment]
    skid: Annotated[int, typer.Option(min=0, help="Events counted past each overflow.")] = 0,
    samples: Annotated[int, typer.Option(min=1, max=10_000, help="How many samples to follow.")] = 12,
    force: Annotated[bool, typer.Option("--force", help="Follow a period that Linux refuses.")] = False,
    brs: Annotated[bool, typer.Option("--brs", help="With AMD's branch sampling.")] = False,
    as_json: JsonOption = False,
    event_table: EventTables = None,
) -> None:
    """Show what Linux would program for a period, and where the samples fall."""
    cpu = cpu.lower()
    if brs and find_cpu(cpu).layout is not AMD:
        raise UsageError(f"--brs is for AMD processors, not {cpu}")
    encoding = events.encode(cpu, event, tables=event_table or ())
    if length and encoding.period and length != encoding.period:
        raise UsageError(f"the period is given twice, as {encoding.period} and {length}")
    if not (length := length or encoding.period):
        raise UsageError("the period is missing; give N, or period=N in the event")
    core = find_cpu(encoding.cpu)
    limit = limit_for(core, _code(cpu, encoding), encoding.precision, branch_sampling=brs)
    if limit.apply(length) > length and not force:
        raise UsageError(
            f"Linux refuses period {length} for {event} on {cpu} (EINVAL): the least is {limit.apply(1)}; "
            "--force shows what would happen"
        )
    programmed: list[int] = []
    positions: list[int] = []
    interrupts = Pacer(length, limit, core.facts.period_bits).interrupts(skid)
    for armed, position, sampled in itertools.islice(interrupts, _MOST_INTERRUPTS):
        programmed.append(armed)
        positions += [position] * sampled
        if len(positions) == samples:
            break
    errors = [at - number * length for number, at in enumerate(positions, 1)]
    result = {"limit": limit.name, "programmed": programmed, "samples": positions, "errors": errors}
    if as_json:
        print(json.dumps({"cpu": cpu, "event": event, "period": length, "skid": skid} | result, indent=1))
        return
    for key, value in result.items():
        text = " ".join(map(str, value)) if isinstance(value, list) else value
        Console().print(plain(f"{key:11}{text}"), soft_wrap=True)


def _code(cpu: str, event: Encoding) -> int:
    """The code and unit mask that Linux programs."""
    return (events.encode(cpu, event.sampled_as) if event.sampled_as else event).value & _CODE
