"""Guests of KVM and Xen in a lab file."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.lab.labfile import load_lab


def test_each_machine_takes_the_defaults_that_suit_its_hypervisor(tmp_path):
    for folder in "build", "xen":
        (tmp_path / folder).mkdir()
    (tmp_path / "lab.toml").write_text(
        '[defaults]\nsim = "zen4"\nboot = "bios"\nlinux = "build"\nlinux-arg = "a=1"\nxen = "xen"\n'
        '[machines.bare]\n[machines.kvm]\nhypervisor = "kvm"\nlinux_arg = ["b=1,2", "c"]\n'
        '[machines.xen]\nhypervisor = "xen"\n'
    )
    assert [set(each.options) - {"--sim=zen4"} for each in load_lab(tmp_path / "lab.toml")] == [
        {"--boot=bios"},
        {"--hypervisor=kvm", f"--linux={tmp_path}/build", "--linux-arg=b=1,2", "--linux-arg=c"},
        {"--hypervisor=xen", f"--xen={tmp_path}/xen"},
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('sim = "zen4", hypervisor = "kmv"', "unknown value 'kmv'"),
        ('sim = "skylake", hypervisor = "kvm"', "needs AMD's SVM, which skylake lacks"),
        ('kvm = true, hypervisor = "kvm"', "hypervisor: does not go with kvm"),
        ('sim = "zen4", hypervisor = "kvm", boot = "bios"', "boot: does not go with hypervisor kvm"),
        ('sim = "zen4", hypervisor = "xen", linux = "."', "linux: does not go with hypervisor xen"),
        ('sim = "zen4", hypervisor = "xen", smt = "on"', "has one processor"),
        ('sim = "zen4", linux-arg = "a"', 'needs hypervisor = "kvm"'),
        ('sim = "zen4", hypervisor = "kvm", linux-arg = "a", linux_arg = "b"', "the same key"),
        ('sim = "zen4", hypervisor = "kvm", linux = "none"', "there is no file"),
        ('sim = "zen4", boot = "linux", linux = "."', "there is no file"),
    ],
)
def test_a_mistake_is_found_before_any_machine_starts(tmp_path, keys, message):
    (tmp_path / "lab.toml").write_text(f"machines.a = {{ {keys} }}")
    with pytest.raises(UsageError, match=message):
        load_lab(tmp_path / "lab.toml")
