"""Finds the tables that this machine's perf and likwid have for a processor."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.metrics.answers import load_names
from pmuvet.metrics.tables import MetricTable, add_perf_json, checked, perf_listing, read_table
from pmuvet.processors.catalogue import Processor

LIKWID_FOLDERS = [Path(prefix, "share/likwid/perfgroups") for prefix in ("/usr/local", "/usr")]
_PATIENCE = 60


def installed_tables(cores: Sequence[Processor]) -> list[MetricTable]:
    processor = next((each for each in cores if each.unit == "cpu_core"), cores[0])
    if tables := list(filter(None, (_perfs(processor), _likwids(processor)))):
        return tables
    raise UsageError(
        f"no installed perf or likwid has metrics for {processor.label}. Install Debian's linux-perf or "
        "likwid, or give --metric-table: a file from the metrics folders of github.com/intel/perfmon, "
        "or a folder of tools/perf/pmu-events/arch/x86 in Linux's source"
    )


def _perfs(processor: Processor) -> MetricTable | None:
    if not shutil.which("perf") or not processor.matches or not processor.matches[0].models:
        return None
    match = processor.matches[0]
    # perf takes this in place of the machine's own (tools/perf/util/header.c, get_cpuid_allow_env_override).
    cpuid = f"{match.vendor}-{match.family}-{match.models[0]:X}-{(match.steppings or [0])[0]:X}"
    label, table = _perf(cpuid, "--version").strip().replace(" version", ""), MetricTable()
    try:
        add_perf_json(table, json.loads(_perf(cpuid, "list", "--json")), label, label)
    except ValueError:  # perf has had --json since 6.2.
        table.metrics += perf_listing(_perf(cpuid, "list", "--details", "metric"), label)
    return checked(table, label) if table.metrics else None


def _perf(cpuid: str, *arguments: str) -> str:
    environment = os.environ | {"PERF_CPUID": cpuid}
    try:
        done = subprocess.run(
            ["perf", *arguments],
            env=environment,
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UsageError(f"perf gave no list in {_PATIENCE} seconds; give --metric-table") from None
    return done.stdout


def _likwids(processor: Processor) -> MetricTable | None:
    names = load_names().likwid_folders.get(processor.name, [])
    found = next(
        (folder / name for folder in LIKWID_FOLDERS for name in names if (folder / name).is_dir()), None
    )
    if not found:
        return None
    table = read_table(found)
    table.metrics = [each._replace(table=f"likwid's {found.name}") for each in table.metrics]
    return table
