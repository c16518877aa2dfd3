"""QEMU as a hypervisor, and versions of it that the simulator has not met."""

import os
import time
from pathlib import Path

import pytest

from pmuvet.run.session import run_session
from pmuvet.targets import choice, kvm
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.monitor import qemu_link
from pmuvet.targets.options import RunOptions
from pmuvet.targets.qemu import BOARD, QemuTarget


def program(folder, text):
    path = folder / "qemu"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def host(tmp_path, monkeypatch):
    """`host(SIBLINGS, ALLOWED)` gives this process a machine with KVM."""

    def make(siblings, allowed):
        for cpu, text in enumerate(siblings):
            (tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
            (tmp_path / f"cpu{cpu}/topology/thread_siblings_list").write_text(text + "\n")
        monkeypatch.setattr(kvm, "PROCESSORS", tmp_path)
        monkeypatch.setattr(kvm, "DEVICE", os.devnull)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(allowed))

    return make


@pytest.mark.parametrize(
    ("siblings", "allowed", "core"),
    [
        (["0,2", "1,3", "0,2", "1,3"], range(4), [1, 3]),
        (["0-1", "0-1", "2", "3"], range(4), [0, 1]),
        (["0,2", "1,3", "0,2", "1,3"], [0, 1], [1]),
    ],
)
def test_virtual_siblings_get_real_ones_or_no_smt(host, siblings, allowed, core):
    host(siblings, allowed)
    options = RunOptions(kvm=True, kvm_cpu="Skylake-Server,pdcm=on", qemu_arg=["-name 'a b'"])
    command = choice.make_target(options).command(Path("stick.img"))
    assert choice.host_core() == core
    assert {"Skylake-Server,pmu=on,pdcm=on", "a b"} < set(command)
    assert ("threads=2" in " ".join(command)) == (len(core) == 2) != choice.lacks_siblings(options)


def test_each_virtual_processor_is_pinned_before_it_runs(emulator, tmp_path):
    allowed = sorted(os.sched_getaffinity(0))
    pins = [allowed[-1], allowed[0]]
    machine = ["-accel", "tcg,thread=multi", "-smp", "2", "-name", "guest,debug-threads=on", "-nographic"]
    with qemu_link([find_qemu(None), *BOARD, *machine, "-pidfile", str(tmp_path / "pid")], pins) as link:
        deadline = time.monotonic() + 60
        while not link.read(0.1):
            assert time.monotonic() < deadline
        tasks = Path("/proc", (tmp_path / "pid").read_text().strip(), "task").iterdir()
        cpus = {(task / "comm").read_text().strip(): os.sched_getaffinity(int(task.name)) for task in tasks}
    assert [cpus["CPU 0/TCG"], cpus["CPU 1/TCG"]] == [{pin} for pin in pins]


def test_what_qemu_says_is_passed_on_and_an_internal_error_ends_the_run(tmp_path):
    words = "echo 'warning: host lacks pdcm' >&2; echo 'KVM internal error. Suberror: 1' >&2; exec sleep 600"
    target, warnings = QemuTarget([], "bios", program(tmp_path, words), pins=[0]), []
    session = run_session(target, "plan format=1\n", tmp_path / "log", Timeouts(), warn=warnings.append)
    assert session.stopped.endswith("QEMU stopped the machine: KVM internal error. Suberror: 1")
    assert "QEMU says: warning: host lacks pdcm" in warnings


def test_ovmf_built_for_secure_boot(boot):
    code = "/usr/share/OVMF/OVMF_CODE_4M.secboot.fd"
    result = boot("broadwell", "--boot", "uefi", "--ovmf", code, "--only", "exact-count")
    assert result.decided == {"exact-count": "holds"}


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("seed:1", 0, "counted and sampled known loops exactly"),
        ("overcount:1", 2, "exact-count does not hold"),
    ],
)
def test_an_untested_version_proves_itself_first(boot, tmp_path, fault, status, words):
    script = f"""[ "$1" = -version ] && exec echo QEMU emulator version 99.1.0
for word; do shift; case $word in *pmusim.so*) word=$word,inject={fault};; esac; set -- "$@" "$word"; done
exec {find_qemu(None)} "$@\""""
    result = boot("broadwell", "--qemu", program(tmp_path, script), "--only", "every-cpu")
    assert result.status == status
    assert "not 99.1" in result.stderr and words in " ".join(result.stderr.split())


@pytest.mark.parametrize(("output", "hinted"), [(r"\230\376\200", True), ("BIOS", False)])
def test_bytes_that_are_no_text_point_to_the_speed(pmuvet, tmp_path, output, hinted):
    console = f"for i in $(seq 100); do printf '{output}'; done; sleep 60"
    result = pmuvet("run", "--exec", console, "--boot-timeout", "1", output=tmp_path / "out")
    assert ("does not talk at 115200 baud" in " ".join(result.stderr.split())) == hinted
