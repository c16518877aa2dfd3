"""The Linux runner on this machine, in the ways that need no PMU."""

import subprocess
import sys
from pathlib import Path

import pytest

from pmuvet.base.tools import built_file

BUILT = Path(__file__).parents[2] / "build/tests/runner"


def test_unit():
    done = subprocess.run([BUILT / "unit_linux"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("action", ["errno", "kill"])
def test_a_seccomp_filter_is_named_with_its_remedy(action, tmp_path):
    command = [BUILT / "refuse", action, sys.executable, "-m", "pmuvet", "run", "--local", "-o", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 3, done.stderr
    assert "a seccomp filter forbids perf_event_open; run outside" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--help"], 2, "Usage: pmuvet-linux"),
        (["absent"], 2, "absent: No such file"),
        (["."], 2, ".: Is a directory"),
        (["empty"], 3, "Line 1 of the plan: the plan is empty"),
    ],
)
def test_a_bad_plan_is_named(arguments, status, message, tmp_path):
    (tmp_path / "empty").touch()
    command = [built_file("pmuvet-linux"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == status and message in done.stderr
