"""What the commands that boot a target share: its options, and the way from a plan to judged runs."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from pmuvet.base.errors import complain
from pmuvet.cli import target_options as on
from pmuvet.cli.options import Cores, End, Microcode, Narrow, ending, items, refuse_stick_options
from pmuvet.cli.report import judge_logs
from pmuvet.judge.model import Run, Verdict
from pmuvet.log.capture import CAPTURE
from pmuvet.log.records import Record
from pmuvet.plan.settings import HOLD_SECONDS, Settings, parse_cores
from pmuvet.processors.microcode import read_microcode
from pmuvet.report.folder.files import WRITERS, refuse_to_overwrite
from pmuvet.report.folder.takeover import RunFolder, locked_folder, say_not_started
from pmuvet.report.terminal.progress import progress_bar
from pmuvet.run.narrow import narrow
from pmuvet.run.self_test import check_simulator
from pmuvet.run.session import run_session
from pmuvet.targets.choice import TargetOptions
from pmuvet.targets.hypervisor import HypervisorTarget
from pmuvet.targets.link import Target


@dataclass(frozen=True)
class Setup:
    options: TargetOptions
    target: Target
    end: str
    settings: Settings
    microcode: Sequence[Path]
    narrow: bool


def set_up(
    sim: on.Sim = None,
    kvm: on.Kvm = False,
    serial: on.Serial = None,
    command: on.Exec = None,
    local: on.Local = False,
    smt: on.Smt = None,
    boot: on.Boot = None,
    hypervisor: on.Hypervisor = None,
    linux: on.Linux = None,
    linux_arg: on.LinuxArg = None,
    xen: on.Xen = None,
    qemu: on.Qemu = None,
    ovmf: on.Ovmf = None,
    qemu_arg: on.QemuArg = None,
    kvm_cpu: on.KvmCpu = None,
    sim_cores: on.SimCores = None,
    without: on.Without = None,
    inject: on.Inject = None,
    baud: on.Baud = None,
    power_on: on.PowerOn = None,
    power_off: on.PowerOff = None,
    reset: on.Reset = None,
    boot_timeout: on.BootTimeout = None,
    trial_timeout: on.TrialTimeout = None,
    any_plan: on.AnyPlan = False,
    wrong_clock: on.WrongClock = False,
    cores: Cores = None,
    end: End = None,
    microcode: Microcode = None,
    narrow: Narrow = True,
) -> Setup:
    options = TargetOptions(
        sim=sim,
        kvm=kvm,
        serial=serial,
        exec=command,
        smt=smt,
        boot=boot,
        qemu=qemu,
        ovmf=ovmf,
        without=items(without),
        inject=items(inject),
        baud=baud,
        power_on=power_on,
        power_off=power_off,
        reset=reset,
        boot_timeout=boot_timeout,
        trial_timeout=trial_timeout,
        any_plan=any_plan,
        wrong_clock=wrong_clock,
        local=local,
        linux=linux,
        sim_cores=sim_cores,
        kvm_cpu=kvm_cpu,
        qemu_arg=qemu_arg or (),
        hypervisor=hypervisor,
        linux_arg=linux_arg or (),
        xen=xen,
    )
    target = options.target()
    if options.linux_option:
        refuse_stick_options(options.linux_option, end=end, microcode=microcode or None)
    last = ending(end)
    for warning in options.warnings():
        complain(warning)
    settings = Settings(
        target.uart if isinstance(target, HypervisorTarget) else "auto",
        baud,
        target.listen,
        b"".join(map(read_microcode, microcode or [])),
        parse_cores(items(cores)),
        HOLD_SECONDS if target.listen and not target.virtual else 0,
        options.notes(target),
    )
    return Setup(options, target, last, settings, microcode or [], narrow)


def takes_target(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of `set_up` to the signature that Typer reads. The command gets them as keywords."""
    own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    parameters = [*own, *inspect.signature(set_up).parameters.values()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


@contextmanager
def collected(
    setup: Setup,
    plan: str,
    output: Path,
    inputs: Sequence[Path],
    expected: Mapping[str, Verdict],
    soak: float = 0,
) -> Iterator[tuple[list[Run], Path]]:
    """Gives the judged runs and the folder for their report, which stays locked."""
    options = setup.options
    refuse_to_overwrite([output / name for name in (CAPTURE, *WRITERS)], inputs, "run", "folder")
    if options.sim:
        check_simulator(options.sim, options.qemu, complain)
    with locked_folder(output):
        folder = RunFolder(output, inputs)
        with progress_bar(Console(stderr=True)) as show:

            def follow(record: Record) -> None:
                folder.take_over()
                show(record)

            session = run_session(
                setup.target,
                plan,
                folder.capture,
                options.timeouts(soak),
                any_plan=options.any_plan,
                wrong_clock=options.wrong_clock,
                follow=follow,
                warn=complain,
            )
        if session.stopped:
            complain(session.stopped)
        if folder.path != output:
            say_not_started(folder.path)
        runs = session.own(judge_logs([folder.capture]))
        runs[-1].expected = dict(expected)
        if setup.narrow and _may_run_again(options, runs[-1]) and _narrow(setup, runs[-1], folder.capture):
            runs = session.own(judge_logs([folder.capture]))
        for each in runs:
            each.simulator, each.expected = options.simulator(), dict(expected)
        if setup.microcode and any(each.boot.runner == "linux" for each in runs):
            complain("--microcode was not applied: the target ran the Linux runner, not the stick")
        yield runs, folder.path


def _may_run_again(options: TargetOptions, run: Run) -> bool:
    """Not if it would take a reboot of a real machine. A runner that took our plan has our run ID."""
    has_power = options.power_on or options.power_off or options.reset
    is_program = options.exec and run.boot.runner == "linux" and "run" in run.boot.begin and not has_power
    return run.complete and bool(options.sim or options.kvm or options.local or is_program)


def _narrow(setup: Setup, run: Run, log: Path) -> bool:
    def collect(plan: str, further: Path) -> None:
        with progress_bar(Console(stderr=True)) as show:
            session = run_session(setup.target, plan, further, setup.options.timeouts(), follow=show)
        if session.stopped:
            complain(f"the deviations were not narrowed down: {session.stopped}")

    return narrow(run, setup.settings, setup.end, log, collect)
