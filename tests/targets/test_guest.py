"""What `--boot linux` does around the runner."""

import shutil
import subprocess

import pytest

from pmuvet.base import tools
from pmuvet.base.errors import UsageError
from pmuvet.run.session import run_session
from pmuvet.targets import installed
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.guest import GuestTarget
from pmuvet.targets.simulator import NO_PMU, simulator_arguments

BZIMAGE = bytes(0x202) + b"HdrS"


def test_the_kernel_is_looked_for_in_order(monkeypatch, tmp_path):
    monkeypatch.delenv("PMUVET_LINUX", raising=False)
    monkeypatch.setattr(installed, "BOOT", tmp_path)
    monkeypatch.setattr(installed, "UNPACKED_LINUX", tmp_path / "unpacked")
    (tmp_path / "vmlinuz-damaged").touch()
    with pytest.raises(UsageError, match="give --linux FILE"):
        installed.find_linux(None)
    for name in "vmlinuz-6.1", "unpacked":
        (tmp_path / name).write_bytes(BZIMAGE)
        assert installed.find_linux(None) == tmp_path / name
    monkeypatch.setenv("PMUVET_LINUX", str(tmp_path / "vmlinuz-6.1"))
    assert installed.find_linux(None) == tmp_path / "vmlinuz-6.1"
    with pytest.raises(UsageError, match=r"--linux: .* is not an x86 Linux kernel"):
        installed.find_linux(tmp_path / "vmlinuz-damaged")


def test_a_runner_that_crashes_is_named(emulator, monkeypatch, tmp_path):
    shutil.copy(tools.built_file("guest-init"), tmp_path)
    source = b"int main(void) { __builtin_trap(); }"
    subprocess.run(
        ["cc", "-static", "-xc", "-o", tmp_path / tools.LINUX_RUNNER, "-"], input=source, check=True
    )
    target = GuestTarget(simulator_arguments(NO_PMU, "on", [], []))
    monkeypatch.setattr(tools, "BUILT", tmp_path)
    session = run_session(target, "plan format=1\n", tmp_path / "serial.log", Timeouts())
    assert session.stopped == "the run never started: init: the runner was killed by signal 4"
