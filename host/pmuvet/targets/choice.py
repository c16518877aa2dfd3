"""Turns a user's description of a target into the target (docs/lab.md)."""

import math
import platform
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pmuvet.base.errors import UsageError, unknown
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.guest import PLUGIN_SETTING, GuestTarget
from pmuvet.targets.hypervisor import HYPERVISORS, HypervisorTarget, KvmTarget, XenTarget
from pmuvet.targets.kvm import host_core, kvm_arguments
from pmuvet.targets.link import DEFAULT_BAUD, Target
from pmuvet.targets.linux_files import upstream_version
from pmuvet.targets.local import LocalTarget
from pmuvet.targets.port import port_link
from pmuvet.targets.power import PowerCommand
from pmuvet.targets.process import AS_A_USER, process_link
from pmuvet.targets.qemu import BOOTS, QemuTarget
from pmuvet.targets.real import RealTarget
from pmuvet.targets.simulator import find_cpu, simulator_arguments, with_svm

WAYS_TO_BOOT = (*BOOTS, "linux")
_VIRTUAL = ("sim", "kvm")
_REAL = ("serial", "exec")
_FITS = {
    **dict.fromkeys(("without", "inject", "sim_cores", "hypervisor", "linux_arg", "xen"), ("sim",)),
    "kvm_cpu": ("kvm",),
    **dict.fromkeys(("smt", "boot", "linux", "qemu_arg"), _VIRTUAL),
    **dict.fromkeys(("baud", "power_on", "power_off", "reset", "any_plan", "wrong_clock"), _REAL),
}
_REAL_BOOT_SECONDS = 600


@dataclass(frozen=True)
class TargetOptions:
    """Each field is the option of the same name."""

    sim: str | None = None
    kvm: bool = False
    serial: str | None = None
    exec: str | None = None
    smt: str | None = None
    boot: str | None = None
    qemu: Path | None = None
    ovmf: Path | None = None
    without: Sequence[str] = ()
    inject: Sequence[str] = ()
    baud: int | None = None
    power_on: str | None = None
    power_off: str | None = None
    reset: str | None = None
    boot_timeout: float | None = None
    trial_timeout: float | None = None
    any_plan: bool = False
    local: bool = False
    linux: Path | None = None
    sim_cores: int | None = None
    kvm_cpu: str | None = None
    qemu_arg: Sequence[str] = ()
    hypervisor: str | None = None
    linux_arg: Sequence[str] = ()
    xen: Path | None = None
    wrong_clock: bool = False

    @property
    def linux_option(self) -> str | None:
        """The option that chose the Linux runner, if one did."""
        return "--local" if self.local else "--boot linux" if self.boot == "linux" else None

    def target(self) -> Target:
        self._vet()
        if self.local:
            return LocalTarget()
        if self.hypervisor == "kvm":
            return KvmTarget(self._machine(PLUGIN_SETTING), self.qemu, self.linux, self.linux_arg)
        if self.hypervisor == "xen":
            return XenTarget(self._machine(PLUGIN_SETTING), self.qemu, self.xen)
        if self.boot == "linux":
            return GuestTarget(self._machine(PLUGIN_SETTING), self.qemu, self.linux, pins=self._pins)
        if self.sim or self.kvm:
            return QemuTarget(self._machine(), self.boot or "uefi", self.qemu, self.ovmf, self._pins)
        baud = self.baud or DEFAULT_BAUD
        return RealTarget(
            partial(port_link, self.serial, baud)
            if self.serial
            else partial(
                process_link, ["/bin/sh", "-c", self.exec or ""], "the --exec command", signals=AS_A_USER
            ),
            baud,
            self._power("power_on"),
            self._power("power_off"),
            self._power("reset"),
        )

    def notes(self, target: Target) -> dict[str, str]:
        """What the log's `begin` record is to say of the hypervisor, whose version no guest can see."""
        if self.kvm:
            return {
                "host": "kvm",
                "host_version": upstream_version(f"{platform.release()} {platform.version()}"),
            }
        return target.notes if isinstance(target, HypervisorTarget) else {}

    def simulator(self) -> list[str]:
        """The options that choose this virtual machine, where its log cannot show them."""
        linux = ["--boot", "linux"] * (self.boot == "linux")
        own = [f"--qemu-arg={argument}" for argument in self.qemu_arg]
        if not self.sim:
            words = ["--kvm-cpu", self.kvm_cpu, *linux, *own] if self.kvm_cpu else linux + own
            return ["--kvm", *words] if words else []
        given: dict[str, Sequence[str | None]] = {
            "sim": [self.sim],
            "sim_cores": [str(self.sim_cores or "")],
            "smt": [self.smt],
            "without": [",".join(self.without)],
            "inject": self.inject,
            "hypervisor": [self.hypervisor],
            "linux": [str(self.linux or "") if self.hypervisor else None],
            "linux_arg": self.linux_arg,
            "xen": [str(self.xen or "")],
        }
        pairs = [(_flag(name), value) for name, values in given.items() for value in values if value]
        return [word for pair in pairs for word in pair] + linux + own

    def warnings(self) -> list[str]:
        if self.kvm and self.smt != "off" and len(self._pins) < 2:
            return ["this host has no two SMT siblings for pmuvet to use, so the guest runs with --smt off"]
        return []

    def timeouts(self, soak: float = 0) -> Timeouts:
        first = _REAL_BOOT_SECONDS if self.serial or self.exec else Timeouts.first
        return Timeouts(self.boot_timeout or first, (self.trial_timeout or Timeouts.next) + soak)

    def _machine(self, *plugin_settings: str) -> list[str]:
        smt = self.smt_setting
        cores = self.sim_cores or (1 if self.hypervisor else None)
        if self.sim:
            machine = simulator_arguments(self.sim, smt, self.without, self.inject, plugin_settings, cores)
        else:  # Virtual siblings on two real cores would share nothing, and prove nothing about SMT.
            machine = kvm_arguments("off" if smt == "on" and len(self._pins) < 2 else smt, self.kvm_cpu)
        return [*machine, *(word for argument in self.qemu_arg for word in _words(argument))]

    @property
    def smt_setting(self) -> str:
        """A guest has one processor by default: a second thread takes three times as long."""
        return ("off" if self.hypervisor else "on") if self.smt is None else self.smt

    @property
    def _pins(self) -> list[int]:
        return host_core() if self.kvm else []

    def _power(self, name: str) -> PowerCommand | None:
        command = getattr(self, name)
        return PowerCommand(_flag(name), command) if command else None

    def _vet(self) -> None:
        kinds = [kind for kind in ("local", *_VIRTUAL, *_REAL) if getattr(self, kind)]
        if len(kinds) != 1:
            raise UsageError(
                "give exactly one of --local, --sim CPU, --kvm, --serial PORT and --exec COMMAND"
            )
        for name in "baud", "boot_timeout", "trial_timeout", "sim_cores":
            value = getattr(self, name)
            if value is not None and not (value > 0 and math.isfinite(value)):
                raise UsageError(f"{_flag(name)} must be a number above 0")
        if self.baud and DEFAULT_BAUD % self.baud:
            raise UsageError(f"--baud must divide {DEFAULT_BAUD}, as 9600 and 57600 do")
        for name, fits in _FITS.items():
            if getattr(self, name) and kinds[0] not in fits:
                raise UsageError(f"{_flag(name)} is for {' or '.join(map(_flag, fits))}, not --{kinds[0]}")
        if self.hypervisor is not None:
            self._vet_hypervisor()
        if self.boot and self.boot not in WAYS_TO_BOOT:
            raise unknown("way to boot", self.boot, WAYS_TO_BOOT)
        if self.linux and self.boot != "linux" and self.hypervisor != "kvm":
            raise UsageError("--linux is for --boot linux or --hypervisor kvm")
        for name, hypervisor in ("linux_arg", "kvm"), ("xen", "xen"):
            if getattr(self, name) and self.hypervisor != hypervisor:
                raise UsageError(f"{_flag(name)} is for --hypervisor {hypervisor}")

    def _vet_hypervisor(self) -> None:
        if self.hypervisor not in HYPERVISORS:
            raise unknown("hypervisor", self.hypervisor or "", HYPERVISORS)
        if find_cpu(self.sim or "").name not in with_svm():
            raise UsageError(
                f"--hypervisor needs AMD's SVM, since QEMU emulates no VMX, and {self.sim} has none; "
                f"choose {', '.join(with_svm())}"
            )
        if self.boot:
            raise UsageError("--boot is not for --hypervisor, whose guest boots the firmware directly")
        if self.hypervisor == "xen" and (self.smt == "on" or (self.sim_cores or 1) > 1):
            raise UsageError("a guest of --hypervisor xen has one processor; leave out --smt and --sim-cores")


def _words(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise UsageError(f"bad --qemu-arg {argument!r}: {str(error).lower()}") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
