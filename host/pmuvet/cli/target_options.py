"""The options of commands that boot a target (docs/lab.md)."""

from pathlib import Path
from typing import Annotated

import typer

from pmuvet.targets.choice import WAYS_TO_BOOT
from pmuvet.targets.hypervisor import HYPERVISORS

Local = Annotated[bool, typer.Option("--local", help="This Linux machine's own counters, with no reboot.")]
Sim = Annotated[str | None, typer.Option(metavar="CPU", help="A simulated processor: see `list cpus`.")]
Kvm = Annotated[bool, typer.Option("--kvm", help="This host's virtual PMU.")]
SimCores = Annotated[int | None, typer.Option(metavar="N", help="How many cores the simulated machine has.")]
KvmCpu = Annotated[
    str | None, typer.Option(metavar="MODEL", help="QEMU's -cpu for --kvm, such as Skylake-Server; or host.")
]
QemuArg = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Further arguments for QEMU. May repeat.")
]
Serial = Annotated[
    str | None, typer.Option(metavar="PORT", help="A device, socket://HOST:PORT or rfc2217://HOST:PORT.")
]
Exec = Annotated[
    str | None, typer.Option("--exec", metavar="COMMAND", help="A shell command that is the console.")
]
Smt = Annotated[
    str | None,
    typer.Option(metavar="on|off", help="A virtual machine's SMT; on by default, but for --hypervisor."),
]
Boot = Annotated[
    str | None,
    typer.Option(metavar="|".join(WAYS_TO_BOOT), help="How a virtual machine boots; uefi by default."),
]
Linux = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="The vmlinuz for --boot linux; or set PMUVET_LINUX. For --hypervisor kvm, also a kernel's "
        "package, a folder of unpacked ones, or a build tree.",
    ),
]
Hypervisor = Annotated[
    str | None,
    typer.Option(metavar="|".join(HYPERVISORS), help="Run in a guest of this, on the simulated processor."),
]
LinuxArg = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Words for the command line of --hypervisor kvm's Linux. May repeat."),
]
Xen = Annotated[
    Path | None, typer.Option(metavar="PATH", help="For --hypervisor xen: xen.gz, or a folder that holds it.")
]
Qemu = Annotated[
    Path | None, typer.Option(metavar="FILE", envvar="PMUVET_QEMU", help="Where qemu-system-x86_64 is.")
]
Ovmf = Annotated[
    Path | None, typer.Option(metavar="FILE", envvar="PMUVET_OVMF", help="Where OVMF.fd or OVMF_CODE.fd is.")
]
Without = Annotated[list[str] | None, typer.Option(metavar="ID,...|all", help="Mend errata.")]
Inject = Annotated[
    list[str] | None, typer.Option(metavar="NAME=N", help="Add a fault: see `list faults`. May repeat.")
]
Baud = Annotated[int | None, typer.Option(metavar="N", help="The link's speed; 115200 by default.")]
PowerOn = Annotated[str | None, typer.Option(metavar="COMMAND", help="Run once the capture has started.")]
PowerOff = Annotated[str | None, typer.Option(metavar="COMMAND", help="Run at the end, whatever happened.")]
Reset = Annotated[str | None, typer.Option(metavar="COMMAND", help="Run when a trial hangs.")]
BootTimeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="The wait for the first record: 180, or 600 over --serial or --exec."
    ),
]
TrialTimeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="The wait for each later record: 120, plus the soak.")
]
AnyPlan = Annotated[bool, typer.Option("--any-plan", help="Accept a target's own plan or build.")]
WrongClock = Annotated[
    bool, typer.Option("--wrong-clock", help="The target's clock is wrong: accept a log of any date.")
]
