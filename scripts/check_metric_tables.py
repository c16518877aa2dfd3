"""Checks every x86 table of Intel's, Linux's and likwid's on paper, and lists what is not sound."""

import argparse
import contextlib
import csv
import io
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.cli import app
from pmuvet.metrics.answers import load_names
from pmuvet.metrics.tables import read_table
from pmuvet.processors.catalogue import find_processor

_OTHER_NAMES = {"alderlaken": "e-core", "sapphirerapidshbm": "sapphirerapids", "amdzen6": "zen6"}


def tables(perfmon: Path, linux: Path, likwid: Path, scratch: Path) -> Iterator[tuple[str, str, Path]]:
    """Each with its maker and its processor."""
    for path in sorted(perfmon.glob("*/metrics/**/*_metrics*.json")):
        yield "Intel", path.name.partition("_")[0], path
    events = linux / "tools/perf/pmu-events"
    for path in sorted(each for each in (events / "arch/x86").iterdir() if each.is_dir()):
        yield "Linux", path.name.replace("-", ""), path
        # perf's build adds these to each table.
        script = events / ("amd_metrics.py" if path.name.startswith("amd") else "intel_metrics.py")
        more = shutil.copytree(
            path,
            scratch / f"{path.name}, generated",
            ignore=shutil.ignore_patterns("*metrics.json", "recommended.json"),
        )
        (more / "generated.json").write_bytes(
            subprocess.check_output([sys.executable, script, path.name, events / "arch"])
        )
        yield "Linux", path.name.replace("-", ""), more
    first_users = {
        name: cpu for cpu, names in reversed(list(load_names().likwid_folders.items())) for name in names
    }
    yield from (
        ("likwid", cpu, likwid / name)
        for name, cpu in sorted(first_users.items())
        if (likwid / name).is_dir()
    )


def judged(cpu: str, table: Path) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        app(["metrics", f"--cpu={cpu}", f"--metric-table={table}", "-o", folder], standalone_mode=False)
        return list(json.loads(Path(folder, "report.json").read_text())["runs"][0]["metrics"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfmon", type=Path, help="a clone of github.com/intel/perfmon")
    parser.add_argument("linux", type=Path, help="Linux's source")
    parser.add_argument("likwid", type=Path, help="likwid's perfgroups")
    given = parser.parse_args()
    rows = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    rows.writerow(["maker", "table", "core", "metric", "class", "fault", "evidence"])
    tally: Counter[str] = Counter()
    scratch = tempfile.TemporaryDirectory()
    for maker, name, path in tables(given.perfmon, given.linux, given.likwid, Path(scratch.name)):
        try:
            read_table(path)
        except UsageError:  # It has only events.
            continue
        if not (processor := find_processor(_OTHER_NAMES.get(name, name))):
            sys.exit(f"{path}: which processor is it for?")
        tally["tables"] += 1
        for each in judged(processor.name, path):
            if "generated" in path.name and not each["name"].startswith(("lpm_", "smi_", "tsx_")):
                continue
            tally[each["class"]] += 1
            table = path.name if path.parent.name == "perf" else each["table"]
            if each["class"] in ("wrong", "unusable"):
                rows.writerow(
                    [maker, table, *(each[key] for key in ("core", "name", "class", "fault", "evidence"))]
                )
    print(dict(tally), file=sys.stderr)


if __name__ == "__main__":
    main()
