"""Writes host/pmuvet/processors/lists from the makers' data (docs/processors.md)."""

import argparse
import csv
import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from linux_caches import cache_events

from pmuvet.processors.aliases import CACHE_TABLE
from pmuvet.processors.event_files import list_name, read_event_file
from pmuvet.processors.event_lists import FIRST_FIXED, FOLDER, ListedEvent, format_event

_NOTICE = "# Written by scripts/make_tables.py. See NOTICE in this folder."
_ROLES = {"Core": "cpu_core", "Atom": "cpu_atom", "LowPower_Atom": "cpu_lowpower"}


class MakersList(NamedTuple):
    name: str
    source: str
    events: list[ListedEvent]
    models: list[dict[str, object]]
    unit: str = "cpu"


def intel_lists(checkout: Path) -> Iterator[MakersList]:
    git = ["git", "-C", str(checkout), "rev-parse", "--short=12", "HEAD"]
    commit = subprocess.run(git, capture_output=True, text=True, check=True).stdout.strip()
    files: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader((checkout / "mapfile.csv").read_text().splitlines()):
        if row["EventType"] in ("core", "hybridcore"):
            files.setdefault(row["Filename"].lstrip("/"), []).append(row)
    for file, rows in files.items():
        yield MakersList(
            name=list_name(Path(file)),
            source=f"Intel's perfmon {commit}, {file} {rows[0]['Version']}",
            events=read_event_file(checkout / file),
            models=list(map(_intel_model, rows)),
            unit=_ROLES.get(rows[0]["Core Role Name"], "cpu"),
        )


def _intel_model(row: dict[str, str]) -> dict[str, object]:
    vendor, family, model, *steppings = row["Family-model"].split("-")
    fields: dict[str, object] = {"vendor": vendor, "family": int(family), "models": [int(model, 16)]}
    if steppings:
        fields["steppings"] = [each for each in range(16) if re.fullmatch(steppings[0], f"{each:X}")]
    if row["Core Type"]:
        fields |= {"core": int(row["Core Type"], 16), "native": int(row["Native Model ID"], 16)}
    return fields


def amd_lists(linux: Path, version: str) -> Iterator[MakersList]:
    """perf's map of models ends each family with a wildcard, so the models are the kernel's."""
    for generation, models in _zen_models((linux / "arch/x86/kernel/cpu/amd.c").read_text()).items():
        folder = linux / f"tools/perf/pmu-events/arch/x86/amdzen{generation}"
        yield MakersList(
            name=folder.name,
            source=f"Linux {version}, {folder.relative_to(linux)}",
            events=[event for file in sorted(folder.glob("*.json")) for event in read_event_file(file)],
            models=models,
        )


def _zen_models(source: str) -> dict[str, list[dict[str, object]]]:
    """From the switch on family and model in bsp_init_amd."""
    generations: dict[str, list[dict[str, object]]] = {}
    family, models = 0, list[int]()
    words = r"case (0x\w+)(?: \.\.\. (0x\w+))?:|setup_force_cpu_cap\(X86_FEATURE_ZEN(\d+)\)"
    for first, last, generation in re.findall(words, source):
        if generation:
            entry = {"vendor": "AuthenticAMD", "family": family, "models": models}
            generations.setdefault(generation, []).append(entry)
            models = []
        elif last:
            models += range(int(first, 16), int(last, 16) + 1)
        else:
            family, models = int(first, 16), []
    return generations


def _summary(listed: MakersList) -> dict[str, object]:
    """What the catalogue needs to know of a list without loading it."""
    events = listed.events
    general = [counter for event in events for counter in event.counters or ()]
    without_smt = [counter for event in events for counter in event.counters_without_smt or ()]
    pebs = [counter for event in events if event.precise for counter in event.pebs_counters or ()]
    features = {
        "anythread": any(event.any_thread for event in events),
        "pebs": any(event.precise for event in events),
        "pdist": any(event.pdist_counters for event in events),
        "umask2": any(event.umask2 for event in events),
    }
    counters = {
        "general": general,
        "without_smt": general + without_smt,
        "fixed": [event.fixed for event in events if event.fixed is not None],
        "pebs": [counter for counter in pebs if counter < FIRST_FIXED],
    }
    return {
        "unit": listed.unit,
        "events": len(events),
        "counters": {key: max(numbers) + 1 for key, numbers in counters.items() if numbers},
        "features": [name for name, present in features.items() if present],
        "pebs_only": sorted(
            {event.value for event in events if event.pebs_only and not event.msrs and event.value < 1 << 16}
            - {event.value for event in events if not event.pebs_only}
        ),
        "models": listed.models,
    }


def _write_table(path: Path, source: str, events: Sequence[ListedEvent]) -> None:
    path.write_text("".join(f"{line}\n" for line in [f"# {source}", _NOTICE, *map(format_event, events)]))


def write(lists: Sequence[MakersList], folder: Path) -> None:
    """Lists that are in the folder and not among these stay as they are."""
    index_file = folder / "index.json"
    index = json.loads(index_file.read_text()) if index_file.exists() else {}
    for listed in lists:
        if listed.events:
            _write_table(folder / f"{listed.name}.txt", listed.source, listed.events)
        if listed.events or listed.name not in index:
            index[listed.name] = _summary(listed)
    rows = (f"{json.dumps(name)}: {json.dumps(index[name])}" for name in sorted(index))
    index_file.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perfmon", type=Path, help="a git checkout of Intel's perfmon repository")
    parser.add_argument("--linux", nargs=2, metavar=("TREE", "VERSION"), help="Linux's source and version")
    parser.add_argument("-o", "--output", type=Path, default=FOLDER)
    options = parser.parse_args()
    if not options.perfmon and not options.linux:
        parser.error("give --perfmon, --linux or both")
    lists = list(intel_lists(options.perfmon)) if options.perfmon else []
    options.output.mkdir(exist_ok=True)
    if options.linux:
        tree, version = Path(options.linux[0]), options.linux[1]
        lists += amd_lists(tree, version)
        source = f"Linux {version}, arch/x86/events"
        _write_table(options.output / f"{CACHE_TABLE}.txt", source, list(cache_events(tree)))
    write(lists, options.output)


if __name__ == "__main__":
    main()
