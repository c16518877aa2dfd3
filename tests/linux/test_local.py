"""The Linux runner on the machine that runs the tests, whether or not that has a PMU."""

import os
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import LINUX_RUNNER, built_file
from pmuvet.log.private import public_release
from pmuvet.targets import local

HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("cpu*"))
ONLY = "--only=exact-count"


@pytest.fixture(scope="module")
def here(pmuvet, tmp_path_factory):
    return pmuvet("run", "--local", output=tmp_path_factory.mktemp("local"))


@pytest.fixture(scope="module")
def program(pmuvet, tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "runner"
    assert pmuvet("image", "--format=linux", "--listen=1", ONLY, output=path).status == 0
    return path


@pytest.mark.skipif(not HAS_PMU, reason="this machine has no PMU")
def test_a_pmu_gets_verdicts(here):
    if reasons := [core["reason"] for core in here.run["cores"] if core["driver"] == "none"]:
        pytest.skip(reasons[0])
    assert here.run["complete"] and here.run["runner"] == "linux", here.stdout
    # The chip may be at fault, so either verdict will do.
    assert here.verdicts["exact-count"] in ("holds", "violated"), here.stdout


@pytest.mark.skipif(HAS_PMU, reason="this machine has a PMU")
def test_no_pmu_is_explained_once(here):
    assert (here.status, here.verdicts, here.run["runner"]) == (3, {}, "linux")
    assert here.run["machine"]["linux"] == public_release(os.uname().release)
    (core,) = here.run["cores"]
    assert (here.words + here.stderr).count(core["reason"]) == 1


def test_the_copied_program_runs_its_own_plan(pmuvet, program, tmp_path):
    done = subprocess.run([program], stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    (tmp_path / "log").write_bytes(done.stdout)
    result = pmuvet("report", tmp_path / "log", output=tmp_path)
    plan = program.read_bytes()[built_file(LINUX_RUNNER).stat().st_size : -16]
    assert int(result.run["plan"], 16) == zlib.crc32(plan) and b"\ncheck id=exact-count " in plan
    assert done.returncode == (0 if result.run["complete"] else 3)


def test_the_copied_program_takes_another_plan_behind_exec(pmuvet, program, here, tmp_path):
    result = pmuvet("run", "--exec", shlex.quote(str(program)), "--only=overflow-period", output=tmp_path)
    assert result.run["runner"] == "linux" and result.run["run_id"]
    assert result.run["complete"] == here.run["complete"] and "stale" not in result.stderr


def test_labs_and_pytest_reach_it(pmuvet, tmp_path):
    # The defaults that are for a stick are left out.
    (tmp_path / "lab.toml").write_text('[defaults]\nend = "wait"\n[machines.here]\nlocal = true\n')
    result = pmuvet("lab", tmp_path / "lab.toml", ONLY, output=tmp_path / "lab")
    assert (result.run["name"], result.run["runner"]) == ("here", "linux")

    (tmp_path / "test_own.py").write_text(
        "def test_it(pmuvet_run):\n    assert pmuvet_run.runner == 'linux'\n"
    )
    command = [sys.executable, "-m", "pytest", "--pmuvet-target=local", f"--pmuvet-option={ONLY}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert "1 passed" in done.stdout, done.stdout


def test_another_kind_of_machine_is_refused(monkeypatch):
    monkeypatch.setattr(local.platform, "machine", lambda: "aarch64")
    with pytest.raises(UsageError, match="needs Linux on x86-64, and this is Linux on aarch64"):
        local.LocalTarget()


def test_a_runner_that_cannot_be_run_is_refused(monkeypatch, tmp_path):
    (tmp_path / LINUX_RUNNER).touch()
    monkeypatch.setattr(local, "built_file", tmp_path.joinpath)
    with pytest.raises(UsageError, match="cannot be run"):
        local.LocalTarget()
