"""Tells from a log which hypervisor it ran under, and whether the chip beneath was simulated."""

from dataclasses import dataclass

from pmuvet.log.model import Boot

_SIMULATORS = ("pmuvet-sim", "TCGTCGTCGTCG")
_SIMULATED_BRAND = "Simulated "
_BY_SIGNATURE = {
    "KVMKVMKVM": "kvm",
    "XenVMMXenVMM": "xen",
    "Microsoft Hv": "hyper-v",
    "VMwareVMware": "vmware",
    "VBoxVBoxVBox": "virtualbox",
    "bhyve bhyve": "bhyve",
}
_TITLES = {"kvm": "KVM", "xen": "Xen", "hyper-v": "Hyper-V", "vmware": "VMware", "virtualbox": "VirtualBox"}


@dataclass(frozen=True)
class Hypervisor:
    name: str
    """Such as `kvm`. One that pmuvet does not know goes by its CPUID signature."""
    version: str | None = None
    arguments: tuple[str, ...] = ()
    """The words that the user added to its command line."""

    @property
    def title(self) -> str:
        return _TITLES.get(self.name, self.name)

    def __str__(self) -> str:
        return f"{self.title} {self.version or 'of unknown version'}"


def signature(boot: Boot) -> str:
    return boot.machine.get("hypervisor", "").strip("\0 ")


def is_simulated(boot: Boot) -> bool:
    """A guest sees its hypervisor's signature, but inherits the brand of the chip beneath."""
    return signature(boot) in _SIMULATORS or boot.machine.get("brand", "").startswith(_SIMULATED_BRAND)


def hypervisor_of(boot: Boot) -> Hypervisor | None:
    """None on a bare chip, whether real or simulated."""
    seen = "" if signature(boot) in _SIMULATORS else _BY_SIGNATURE.get(signature(boot), signature(boot))
    if host := boot.begin.get("host"):
        arguments = tuple(boot.begin.get("host_args", "").split())
        return Hypervisor(host, boot.begin.get("host_version") or None, arguments)
    return Hypervisor(seen) if seen else None
