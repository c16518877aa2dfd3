"""`pmuvet cpu`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.plan.forecast import forecast, obstacle
from pmuvet.processors.cpuid import read_dump, summarise
from pmuvet.report.words.widgets import add_row, new_table, plain

_SUMMARY = (
    "{microarchitecture}: {vendor} family {family}, model {model}, stepping {stepping}",
    "Logical CPUs in the dump: {logical_cpus}; cores: {cores}; threads per core: {threads_per_core}",
    "PMU version {pmu_version}: {general_counters} general counters of {counter_width} bits, "
    "{fixed_counters} fixed",
)


def cpu(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The output of `cpuid -r`.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Identify a CPUID dump, and list the checks that would run on it."""
    threads = read_dump(file)
    summary, checks = summarise(threads), forecast(threads)
    if as_json:
        print(json.dumps({"file": file.name, **summary, "checks": list(map(asdict, checks))}, indent=1))
        return
    console = Console()
    for line in _SUMMARY:
        console.print(plain(line.format_map(summary)))
    if (kinds := summary["core_kinds"]) != [summary["microarchitecture"]] and isinstance(kinds, list):
        console.print(plain(f"Kinds of core: {', '.join(kinds)}"))
    if checks and summary["microarchitecture"] == "unknown":
        console.print(plain("pmuvet does not know this model, so it uses the architectural events only."))
    console.print()
    if not checks:
        console.print(plain(f"No check would run: {obstacle(threads[0]) or 'none is for this processor'}."))
        return
    table = new_table("check", "kind", "only with", "title")
    for check in checks:
        add_row(table, check.id, check.kind, ", ".join(check.depends_on), check.title)
    console.print(table)
    if any(check.depends_on for check in checks):
        console.print(
            plain("A dump cannot show whether the machine has what 'only with' lists. A run finds that out.")
        )
