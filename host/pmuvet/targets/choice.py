"""Turns a user's options into the target (docs/lab.md)."""

import platform
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.option import about
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.guest import PLUGIN_SETTING, GuestTarget
from pmuvet.targets.hypervisor import HypervisorTarget, KvmTarget, XenTarget
from pmuvet.targets.installed import find_linux, find_ovmf, find_qemu
from pmuvet.targets.kvm import host_core, kvm_arguments
from pmuvet.targets.link import DEFAULT_BAUD, Target
from pmuvet.targets.linux_files import find_kvm, upstream_version
from pmuvet.targets.local import LocalTarget
from pmuvet.targets.options import OPTIONS, RunOptions
from pmuvet.targets.port import port_link
from pmuvet.targets.power import PowerCommand
from pmuvet.targets.process import AS_A_USER, process_link
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.real import RealTarget
from pmuvet.targets.simulator import simulator_arguments
from pmuvet.targets.xen_files import find_xen

_REAL_BOOT_SECONDS = 600


def make_target(options: RunOptions) -> Target:
    """The options have been checked."""
    qemu, linux = options.qemu, options.linux
    if options.local:
        return LocalTarget()
    if options.hypervisor == "kvm":
        return KvmTarget(_machine(options, PLUGIN_SETTING), qemu, linux, options.linux_arg)
    if options.hypervisor == "xen":
        return XenTarget(_machine(options, PLUGIN_SETTING), qemu, options.xen)
    if options.boot == "linux":
        return GuestTarget(_machine(options, PLUGIN_SETTING), qemu, linux, pins=_pins(options))
    if options.sim or options.kvm:
        return QemuTarget(_machine(options), options.boot or "uefi", qemu, options.ovmf, _pins(options))
    baud = options.baud or DEFAULT_BAUD
    shell = ["/bin/sh", "-c", options.exec or ""]
    return RealTarget(
        partial(port_link, options.serial, baud)
        if options.serial
        else partial(process_link, shell, "the --exec command", signals=AS_A_USER),
        baud,
        _power(options, "power_on"),
        _power(options, "power_off"),
        _power(options, "reset"),
    )


def check_named_files(options: RunOptions) -> None:
    """Refuses the files that `make_target` would, but asks nothing else of this host, such as /dev/kvm."""
    finders: dict[str, Callable[[Path], object]] = {
        "qemu": find_qemu,
        "linux": find_kvm if options.hypervisor else find_linux,
        "xen": find_xen,
    }
    if not options.hypervisor and (options.boot or "uefi") == "uefi":
        finders["ovmf"] = find_ovmf
    for name, path in options.given().items():
        if name in finders and (options.sim or options.kvm):
            with about(name):
                finders[name](path)


def host_notes(options: RunOptions, target: Target) -> dict[str, str]:
    """What the log's `begin` record is to say of the hypervisor, whose version no guest can see."""
    if options.kvm:
        return {"host": "kvm", "host_version": upstream_version(f"{platform.release()} {platform.version()}")}
    return target.notes if isinstance(target, HypervisorTarget) else {}


def lacks_siblings(options: RunOptions) -> bool:
    """Virtual siblings on two real cores would share nothing, and prove nothing about SMT."""
    return options.kvm and options.smt_setting == "on" and len(host_core()) < 2


def timeouts(options: RunOptions, soak: float = 0) -> Timeouts:
    first = _REAL_BOOT_SECONDS if options.serial or options.exec else Timeouts.first
    return Timeouts(options.boot_timeout or first, (options.trial_timeout or Timeouts.next) + soak)


def qemu_words(options: RunOptions) -> list[str]:
    words = []
    for argument in options.qemu_arg:
        try:
            words += shlex.split(argument)
        except ValueError as error:
            raise UsageError(f"bad --qemu-arg {argument!r}: {str(error).lower()}") from None
    return words


def _machine(options: RunOptions, *plugin_settings: str) -> list[str]:
    smt = "off" if lacks_siblings(options) else options.smt_setting
    if options.sim:
        machine = simulator_arguments(
            options.sim, smt, options.without, options.inject, plugin_settings, options.core_count
        )
    else:
        machine = kvm_arguments(smt, options.kvm_cpu)
    return [*machine, *qemu_words(options)]


def _pins(options: RunOptions) -> list[int]:
    return host_core() if options.kvm else []


def _power(options: RunOptions, name: str) -> PowerCommand | None:
    command = getattr(options, name)
    return PowerCommand(OPTIONS[name].flag, command) if command else None
