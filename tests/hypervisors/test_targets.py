"""`--hypervisor`, with the KVM and the Xen that `make` unpacks."""

import json

import pytest
from matrix.cells import CPUS, processor_of

from pmuvet.judge.expect_file import SHIPPED, read_expected
from pmuvet.plan.checks import shipped_checks
from pmuvet.targets.simulator import with_svm

NAMES = {check.id: () for check in shipped_checks()}


@pytest.fixture
def guest(simulate):
    def call(command, hypervisor, *arguments, cpu="zen4"):
        return simulate(command, cpu, "--hypervisor", hypervisor, *arguments)

    return call


@pytest.mark.parametrize("hypervisor", SHIPPED)
def test_only_known_faults_show(guest, hypervisor):
    result = guest("run", hypervisor, "--expect", hypervisor)
    assert result.status == 0, result.stdout
    failing = {name: each for name, each in result.decided.items() if each not in ("holds", "not_reproduced")}
    assert failing == read_expected(SHIPPED[hypervisor], NAMES) | {"vmrun-counts": "reproduced"}
    assert len(result.decided) >= 18
    violated = [check for check in result.run["checks"] if check["verdict"] == "violated"]
    states = {fault["state"] for check in violated for fault in check["known_faults"]}
    assert states <= {"no_fix", "fix_known", "needs_argument"} and states


@pytest.mark.parametrize("hypervisor", SHIPPED)
def test_the_hypervisor_and_the_simulated_chip_are_named(guest, hypervisor):
    result = guest("run", hypervisor, "--expect", hypervisor)
    named = result.run["hypervisor"]
    assert (result.run["source"], named["name"]) == ("simulated", hypervisor)
    assert named["version"][0].isdigit()
    assert f"{named['version']} on a simulated chip" in result.words


def test_what_a_guest_cannot_do_is_not_applicable(guest):
    check = guest("run", "kvm", "--expect", "kvm").check("SpecLockMap")
    assert check["verdict"] == "not_applicable" and "refuses MSR 0xc0011020" in check["reason"]


def test_a_mended_chip_does_not_count_vmrun(guest):
    result = guest("run", "kvm", "--without=vmrun-counts", "--only=vmrun-counts,trapping-*", cpu="zen2")
    assert result.verdicts["vmrun-counts"] == "not_reproduced"
    assert result.verdicts["trapping-instructions"] == "holds"
    # KVM itself may lose an overflow at a period of 1: see results/programs.
    assert {each["period"] for each in result.run["trials"] if each["state"] == "recurring"} <= {1}


def test_exits_do_not_excuse_a_chip_that_miscounts(guest):
    result = guest("run", "kvm", "--only=exact-count", "--inject=drift=1000")
    assert (result.status, result.verdicts) == (1, {"exact-count": "violated"})


def test_a_counter_that_the_hosts_watchdog_holds_is_named(guest):
    events = "--events=ex_ret_brn*,ex_ret_cond,ex_ret_instr,ex_ret_near_ret"
    result = guest("survey", "kvm", "--without=SpecLockMap", "--linux-arg=nmi_watchdog=1", events)
    assert [event["class"] for event in result.run["events"]] == ["exact"] * 6
    assert "counter 5 counts alone" in result.words and "NMI watchdog" in result.words


@pytest.mark.parametrize(("snippet", "least", "most"), [("add rax, 1", 0.99, 1.01), ("cpuid", 1.9, 2.2)])
def test_measure_allows_for_the_exits(guest, snippet, least, most):
    result = guest("measure", "kvm", "--json", "-e", "instructions", snippet)
    (event,) = json.loads(result.stdout)["events"]
    assert (result.status, event["expected"]) == (0, 1)
    assert least <= event["per_run"] <= most


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--sim skylake --hypervisor kvm", "needs AMD's SVM, since QEMU emulates no VMX"),
        ("--sim zen4 --hypervisor kmv", "unknown --hypervisor 'kmv'; choose from: kvm, xen"),
        ("--local --hypervisor kvm", "--hypervisor is for --sim, not --local"),
        ("--sim zen4 --hypervisor kvm --boot bios", "--boot is not for --hypervisor"),
        ("--sim zen4 --hypervisor xen --smt on", "has one processor"),
        ("--sim zen4 --hypervisor xen --linux-arg quiet", "--linux-arg is for --hypervisor kvm"),
        ("--sim zen4 --hypervisor kvm --linux-arg=--", "and no `--`"),
        ("--sim zen4 --hypervisor kvm --linux nowhere", "--linux: nowhere does not exist"),
        ("--sim zen4 --hypervisor xen --xen /dev/null", "is not Xen's file"),
    ],
)
def test_refusals(pmuvet, tmp_path, arguments, cause):
    result = pmuvet("run", *arguments.split(), output=tmp_path / "out")
    assert result.status == 2 and cause in " ".join(result.stderr.split())


def test_a_kernel_that_will_not_load_kvm_is_refused(guest):
    result = guest("run", "kvm", "--linux-arg", "module_blacklist=kvm_amd")
    assert result.status == 2 and "will not load kvm_amd.ko" in " ".join(result.stderr.split())


def test_only_amds_processors_can_host_one():
    assert with_svm() == [name for name in CPUS if processor_of(name).driver == "amd"]
