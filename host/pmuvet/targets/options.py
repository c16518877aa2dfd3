"""The options that choose a target and its checks. Each is declared here, and nowhere else.

The commands, lab files, the pytest plugin, the command that repeats a run and the manual's tables read this.
Every pytest run loads it, so it imports next to nothing.
"""

# ruff: noqa: RUF009

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pmuvet.base.option import Repeat, declared_options, many, one, switch
from pmuvet.log.private import public_arguments

_TARGET = {"is_target": True}
_SIM = {"targets": ("sim",)}
_VIRTUAL = {"targets": ("sim", "kvm")}
_REAL = {"targets": ("serial", "exec")}
_STICK = {"not_with": (("local", "boot linux"), "which runs Linux and not the stick")}
_CHIP, _RUNNER, _CHECKS = ({"repeat": part} for part in ("chip", "runner", "checks"))
_PRIVATE = {"private": True}


@dataclass(frozen=True)
class RunOptions:
    """An option comes after those that it needs, and after those that rule it out."""

    local: bool = switch("This Linux machine's own counters, with no reboot.", _TARGET)
    sim: str | None = one("CPU", "A simulated processor: see `list cpus`.", _TARGET, _CHIP)
    kvm: bool = switch("This host's virtual PMU.", _TARGET, _CHIP)
    serial: str | None = one(
        "PORT", "A device, socket://HOST:PORT or rfc2217://HOST:PORT.", _TARGET, _PRIVATE
    )
    exec: str | None = one("COMMAND", "A shell command that is the console.", _TARGET, _PRIVATE)

    sim_cores: int | None = one("N", "How many cores the simulated machine has.", _SIM, _CHIP)
    kvm_cpu: str | None = one(
        "MODEL", "QEMU's -cpu for --kvm, such as Skylake-Server; or host.", _CHIP, targets=("kvm",)
    )
    smt: str | None = one(
        ("on", "off"),
        "A virtual machine's SMT; on by default, and off with --hypervisor.",
        _VIRTUAL,
        _CHIP,
        default_for=("sim",),
    )
    without: Sequence[str] = many("ID,...|all", "Mend errata.", _SIM, _CHIP, commas=True)
    inject: Sequence[str] = many(
        "NAME=N", "Add a fault: see `list faults`. May repeat.", _SIM, _CHIP, commas=True
    )
    hypervisor: str | None = one(
        ("kvm", "xen"), "Run in a guest of this hypervisor, on the simulated processor.", _SIM, _RUNNER
    )
    boot: str | None = one(
        ("uefi", "bios", "linux"),
        "How a virtual machine boots; uefi by default.",
        _VIRTUAL,
        _RUNNER,
        may_be_empty=True,
        not_with=(("hypervisor",), "whose guest boots the firmware directly"),
        not_repeated=("uefi", "bios"),
    )
    linux: Path | None = one(
        "PATH",
        "For --hypervisor kvm: a vmlinuz, a kernel's package, a folder of unpacked ones, or a build tree. "
        "For --boot linux: a vmlinuz.",
        _VIRTUAL,
        _RUNNER,
        env="PMUVET_LINUX",
        needs=("boot linux", "hypervisor kvm"),
    )
    linux_arg: Sequence[str] = many(
        "TEXT",
        "Words for the command line of --hypervisor kvm's Linux. May repeat.",
        _SIM,
        _RUNNER,
        needs=("hypervisor kvm",),
        private=public_arguments,
    )
    xen: Path | None = one(
        "PATH",
        "For --hypervisor xen: xen.gz, or a folder that holds it.",
        _SIM,
        _RUNNER,
        needs=("hypervisor xen",),
    )
    qemu: Path | None = one("FILE", "Where qemu-system-x86_64 is.", env="PMUVET_QEMU")
    ovmf: Path | None = one("FILE", "Where OVMF.fd or OVMF_CODE.fd is.", env="PMUVET_OVMF")
    qemu_arg: Sequence[str] = many(
        "TEXT", "Further arguments for QEMU. May repeat.", _VIRTUAL, _CHIP, _PRIVATE
    )

    baud: int | None = one("N", "The link's speed; 115200 by default.", _REAL, default_for=("serial",))
    power_on: str | None = one("COMMAND", "A command to run once the capture has started.", _REAL, _PRIVATE)
    power_off: str | None = one("COMMAND", "A command to run at the end, whatever happened.", _REAL, _PRIVATE)
    reset: str | None = one("COMMAND", "A command to run when a trial hangs.", _REAL, _PRIVATE)
    any_plan: bool = switch("Accept a target's own plan or build.", _REAL)
    wrong_clock: bool = switch("The target's clock is wrong: accept a log of any date.", _REAL)

    boot_timeout: float | None = one(
        "SECONDS", "The wait for the first record: 180, or 600 over --serial or --exec."
    )
    trial_timeout: float | None = one("SECONDS", "The wait for each later record: 120, plus the soak.")
    end: str | None = one(
        ("poweroff", "reboot", "wait"), "What follows the run; poweroff by default.", _STICK
    )
    narrow: bool = switch(
        "Narrow each deviation down in a further run, where that reboots no real machine.", default=True
    )
    # The log shows these two, and the command that repeats a run takes them from there.
    microcode: Sequence[Path] = many(
        "FILE", "Apply Intel's or AMD's microcode: a file, or a folder. May repeat.", _STICK
    )
    cores: Sequence[str] = many(
        "N,...|all", "Run the whole plan on these cores, not on one of each kind.", commas=True
    )

    only: Sequence[str] = many(
        "ID,...", "Only these checks. Takes patterns, such as 'pebs-*'.", _CHECKS, commas=True
    )
    skip: Sequence[str] = many("ID,...", "Leave these checks out. Takes patterns.", _CHECKS, commas=True)
    experiment: Sequence[Path] = many(
        "FILE", "Run your own TOML file instead. May repeat.", _CHECKS, private=os.path.basename
    )
    event_table: Sequence[Path] = many("FILE", "Add events from Intel's or perf's JSON. May repeat.", _CHECKS)
    soak: str | None = one("TIME", "Repeat each check for 90s, 10m, 8h, ...", _CHECKS)
    require: Sequence[str] = many(
        "ID,...", "Exit with 3 unless each of these checks reached a verdict.", commas=True, for_logs=True
    )
    expect: str | None = one(
        "FILE",
        "Expected verdicts, which do not fail the run: a TOML file, or the shipped kvm or xen.",
        for_logs=True,
    )

    @property
    def runs_linux(self) -> bool:
        return self.local or self.boot == "linux"

    @property
    def smt_setting(self) -> str:
        """A guest has one processor by default: a second thread takes three times as long."""
        return self.smt or ("off" if self.hypervisor else "on")

    @property
    def core_count(self) -> int | None:
        """Of the simulated machine. None leaves it to the processor."""
        return self.sim_cores or (1 if self.hypervisor else None)

    @property
    def ending(self) -> str:
        return self.end or "poweroff"

    @property
    def inputs(self) -> list[Path]:
        """The files that the plan is made from, which no output may replace."""
        return [*self.experiment, *self.microcode, *self.event_table]

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if OPTIONS[name].is_given(value)}

    def unset(self, *names: str) -> "RunOptions":
        defaults: dict[str, Any] = {name: OPTIONS[name].default for name in names}
        return replace(self, **defaults)

    def arguments(self) -> list[str]:
        return [word for name, value in self.given().items() for word in OPTIONS[name].arguments(value)]

    def repeated(self, *parts: Repeat) -> list[str]:
        """These parts of the command that repeats the run."""
        given = ((OPTIONS[name], value) for name, value in self.given().items())
        return [
            word
            for option, value in given
            if option.repeat in parts and value not in option.not_repeated
            for word in option.words(value)
        ]


OPTIONS = declared_options(RunOptions)
FLAGS = {option.flag: option for option in OPTIONS.values()}
TARGETS = [name for name, option in OPTIONS.items() if option.is_target]
OF_CHECKS = ("only", "skip", "experiment", "soak", "require")
"""A survey takes none of these."""
OF_THE_RUNNER = [name for name, option in OPTIONS.items() if option.repeat == "runner"]
