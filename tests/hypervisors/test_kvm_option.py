"""`pmuvet run --kvm` itself, with QEMU as the monitor, on a machine that has a PMU: the simulated one."""

import pytest
from hypervisors.inside import run_inside

pytestmark = pytest.mark.usefixtures("emulator")
# Under QEMU's emulated SVM, on a busy host, SeaBIOS or GRUB now and then crashes while the guest has a timer.
NO_TIMER = "--qemu-arg=-M pit=off"


def test_it_measures_two_pinned_siblings(tmp_path):
    only = "every-cpu,ring-filter,trapping-instructions,vmrun-counts"
    status, text, report = run_inside(tmp_path, only, "--kvm", "--boot=bios", "--boot-timeout=600", NO_TIMER)
    assert status == 0, text
    (run,) = report["runs"]
    assert {check["id"]: check["verdict"] for check in run["checks"]} == {
        **dict.fromkeys(only.split(","), "holds"),
        "vmrun-counts": "reproduced",
    }
    assert (run["source"], run["hypervisor"]["name"], run["cpu"]["smt"]) == ("simulated", "kvm", "on")
    assert run["hypervisor"]["version"] in text
    assert {trial["sibling"] for trial in run["trials"]} == {"halt"}
