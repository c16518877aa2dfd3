"""The model's files call each other in one direction."""

import graphlib
import subprocess
from pathlib import Path

SIM = Path(__file__).parents[2] / "sim"


def symbols(path, which):
    listed = subprocess.run(["nm", "-g", "-j", which, path], check=True, capture_output=True, text=True)
    return listed.stdout.split()


def test_no_files_call_each_other_in_a_circle(tmp_path):
    sources = list(SIM.glob("model/*/*.c"))
    subprocess.run(["cc", "-c", f"-I{SIM}", *sources], cwd=tmp_path, check=True)
    homes = {name: path for path in tmp_path.iterdir() for name in symbols(path, "--defined-only")}
    calls = {
        path: {homes[name] for name in symbols(path, "--undefined-only") if name in homes}
        for path in tmp_path.iterdir()
    }
    assert len(list(graphlib.TopologicalSorter(calls).static_order())) == len(sources)
