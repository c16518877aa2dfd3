"""The options that choose a target and its checks. Each is declared here, and nowhere else.

The commands, lab files, the pytest plugin, the command that repeats a run and the manual's tables read this.
Every pytest run loads it, so it imports next to nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pmuvet.base.option import Option, Repeat, declared_options
from pmuvet.log.private import public_arguments

_SIM = ("sim",)
_VIRTUAL = ("sim", "kvm")
_REAL = ("serial", "exec")
_UNDER_LINUX = ("local", "boot linux"), "which runs Linux and not the stick"


@dataclass(frozen=True)
class RunOptions:
    """An option comes after those that it needs, and after those that rule it out."""

    local: Annotated[bool, Option("This Linux machine's own counters, with no reboot.", is_target=True)] = (
        False
    )
    sim: Annotated[
        str | None, Option("A simulated processor: see `list cpus`.", "CPU", is_target=True, repeat="chip")
    ] = None
    kvm: Annotated[bool, Option("This host's virtual PMU.", is_target=True, repeat="chip")] = False
    serial: Annotated[
        str | None,
        Option("A device, socket://HOST:PORT or rfc2217://HOST:PORT.", "PORT", is_target=True, private=True),
    ] = None
    exec: Annotated[
        str | None, Option("A shell command that is the console.", "COMMAND", is_target=True, private=True)
    ] = None

    sim_cores: Annotated[
        int | None, Option("How many cores the simulated machine has.", "N", targets=_SIM, repeat="chip")
    ] = None
    kvm_cpu: Annotated[
        str | None,
        Option(
            "QEMU's -cpu for --kvm, such as Skylake-Server; or host.",
            "MODEL",
            targets=("kvm",),
            repeat="chip",
        ),
    ] = None
    smt: Annotated[
        str | None,
        Option(
            "A virtual machine's SMT; on by default, but for --hypervisor.",
            choices=("on", "off"),
            targets=_VIRTUAL,
            default_for=_SIM,
            repeat="chip",
        ),
    ] = None
    without: Annotated[
        Sequence[str], Option("Mend errata.", "ID,...|all", commas=True, targets=_SIM, repeat="chip")
    ] = ()
    inject: Annotated[
        Sequence[str],
        Option(
            "Add a fault: see `list faults`. May repeat.", "NAME=N", commas=True, targets=_SIM, repeat="chip"
        ),
    ] = ()
    hypervisor: Annotated[
        str | None,
        Option(
            "Run in a guest of this, on the simulated processor.",
            choices=("kvm", "xen"),
            targets=_SIM,
            repeat="runner",
        ),
    ] = None
    boot: Annotated[
        str | None,
        Option(
            "How a virtual machine boots; uefi by default.",
            choices=("uefi", "bios", "linux"),
            may_be_empty=True,
            targets=_VIRTUAL,
            not_with=(("hypervisor",), "whose guest boots the firmware directly"),
            repeat="runner",
            not_repeated=("uefi", "bios"),
        ),
    ] = None
    linux: Annotated[
        Path | None,
        Option(
            "For --hypervisor kvm: a vmlinuz, a kernel's package, a folder of unpacked ones, or a build "
            "tree. For --boot linux: a vmlinuz.",
            "PATH",
            env="PMUVET_LINUX",
            targets=_VIRTUAL,
            needs=("boot linux", "hypervisor kvm"),
            repeat="runner",
        ),
    ] = None
    linux_arg: Annotated[
        Sequence[str],
        Option(
            "Words for the command line of --hypervisor kvm's Linux. May repeat.",
            "TEXT",
            targets=_SIM,
            needs=("hypervisor kvm",),
            repeat="runner",
            private=public_arguments,
        ),
    ] = ()
    xen: Annotated[
        Path | None,
        Option(
            "For --hypervisor xen: xen.gz, or a folder that holds it.",
            "PATH",
            targets=_SIM,
            needs=("hypervisor xen",),
            repeat="runner",
        ),
    ] = None
    qemu: Annotated[Path | None, Option("Where qemu-system-x86_64 is.", "FILE", env="PMUVET_QEMU")] = None
    ovmf: Annotated[Path | None, Option("Where OVMF.fd or OVMF_CODE.fd is.", "FILE", env="PMUVET_OVMF")] = (
        None
    )
    qemu_arg: Annotated[
        Sequence[str],
        Option(
            "Further arguments for QEMU. May repeat.", "TEXT", targets=_VIRTUAL, repeat="chip", private=True
        ),
    ] = ()

    baud: Annotated[
        int | None,
        Option("The link's speed; 115200 by default.", "N", targets=_REAL, default_for=("serial",)),
    ] = None
    power_on: Annotated[
        str | None, Option("Run once the capture has started.", "COMMAND", targets=_REAL, private=True)
    ] = None
    power_off: Annotated[
        str | None, Option("Run at the end, whatever happened.", "COMMAND", targets=_REAL, private=True)
    ] = None
    reset: Annotated[
        str | None, Option("Run when a trial hangs.", "COMMAND", targets=_REAL, private=True)
    ] = None
    any_plan: Annotated[bool, Option("Accept a target's own plan or build.", targets=_REAL)] = False
    wrong_clock: Annotated[
        bool, Option("The target's clock is wrong: accept a log of any date.", targets=_REAL)
    ] = False

    boot_timeout: Annotated[
        float | None, Option("The wait for the first record: 180, or 600 over --serial or --exec.", "SECONDS")
    ] = None
    trial_timeout: Annotated[
        float | None, Option("The wait for each later record: 120, plus the soak.", "SECONDS")
    ] = None
    end: Annotated[
        str | None,
        Option(
            "What follows the run; poweroff by default.",
            choices=("poweroff", "reboot", "wait"),
            not_with=_UNDER_LINUX,
        ),
    ] = None
    narrow: Annotated[
        bool, Option("Narrow each deviation down in a further run, where that reboots no real machine.")
    ] = True
    # The log shows these two, and the command that repeats a run takes them from there.
    microcode: Annotated[
        Sequence[Path], Option("Apply Intel microcode updates. May repeat.", "FILE", not_with=_UNDER_LINUX)
    ] = ()
    cores: Annotated[
        Sequence[str],
        Option("Run the whole plan on these cores, not on one of each kind.", "N,...|all", commas=True),
    ] = ()

    only: Annotated[
        Sequence[str],
        Option(
            "Only these checks. Takes patterns, such as 'pebs-*'.", "ID,...", commas=True, repeat="checks"
        ),
    ] = ()
    skip: Annotated[
        Sequence[str],
        Option("Leave these checks out. Takes patterns.", "ID,...", commas=True, repeat="checks"),
    ] = ()
    experiment: Annotated[
        Sequence[Path],
        Option(
            "Run your own TOML file instead. May repeat.",
            "FILE",
            repeat="checks",
            private=lambda path: Path(path).name,
        ),
    ] = ()
    event_table: Annotated[
        Sequence[Path], Option("Add events from Intel's or perf's JSON. May repeat.", "FILE", repeat="checks")
    ] = ()
    soak: Annotated[
        str | None, Option("Repeat each check for 90s, 10m, 8h, ...", "TIME", repeat="checks")
    ] = None
    require: Annotated[
        Sequence[str],
        Option(
            "Exit with 3 unless each of these checks reached a verdict.", "ID,...", commas=True, for_logs=True
        ),
    ] = ()
    expect: Annotated[
        str | None,
        Option("Verdicts that set no status: a TOML file, or the shipped kvm or xen.", "FILE", for_logs=True),
    ] = None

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
OF_THE_RUNNER = [name for name, option in OPTIONS.items() if option.repeat == "runner"]
