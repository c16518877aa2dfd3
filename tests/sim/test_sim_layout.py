"""The simulator's folders and files depend on each other in one direction."""

import graphlib
import re
import subprocess
from collections import Counter
from pathlib import Path

SIM = Path(__file__).parents[2] / "sim"
FOLDERS = ["model", "code", "state", "core", "records", "counters", "board", "chip", "qemu", "sim"]
"""Each may use those before it."""
FILES = list(SIM.rglob("*.[ch]"))


def rank(path):
    return FOLDERS.index(path.parent.name)


def symbols(path, which):
    listed = subprocess.run(["nm", "-g", "-j", which, path], check=True, capture_output=True, text=True)
    return listed.stdout.split()


def test_a_file_includes_only_the_simulators_own_from_its_folder_or_an_earlier_one():
    for path in FILES:
        for name in re.findall(r'#include "(.*)"', path.read_text()):
            header = SIM / name if "/" in name else path.with_name(name)
            assert header.is_file() and ".." not in name and rank(header) <= rank(path), (path, name)


def test_no_two_files_share_a_name():
    assert [name for name, times in Counter(path.name for path in FILES).items() if times > 1] == []


def test_no_files_call_each_other_in_a_circle(tmp_path):
    sources = list(SIM.glob("model/*/*.c"))
    subprocess.run(["cc", "-c", f"-I{SIM}", *sources], cwd=tmp_path, check=True)
    homes = {name: path for path in tmp_path.iterdir() for name in symbols(path, "--defined-only")}
    calls = {
        path: {homes[name] for name in symbols(path, "--undefined-only") if name in homes}
        for path in tmp_path.iterdir()
    }
    assert len(list(graphlib.TopologicalSorter(calls).static_order())) == len(sources)
