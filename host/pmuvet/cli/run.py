"""`pmuvet run`."""

from rich.console import Console

from pmuvet.cli import target_options as on
from pmuvet.cli.options import (
    Cores,
    End,
    EventTables,
    Experiments,
    Folder,
    Microcode,
    Only,
    Require,
    Soak,
    ending,
    items,
    refuse_stick_options,
    required_ids,
)
from pmuvet.cli.report import finish, judge_logs
from pmuvet.log.records import Record
from pmuvet.plan.checks import choose_checks, load_experiments, shipped_checks, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.settings import HOLD_SECONDS, Settings, parse_cores, read_microcode
from pmuvet.plan.target import vet_target
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.event_files import with_event_files
from pmuvet.proof import prove_simulator
from pmuvet.report.files import CAPTURE, WRITERS, refuse_to_overwrite
from pmuvet.report.folder import RunFolder, locked_folder
from pmuvet.report.progress import progress_bar
from pmuvet.report.widgets import complain
from pmuvet.session import run_session
from pmuvet.targets.choice import TargetOptions


def run(
    output: Folder,
    sim: on.Sim = None,
    kvm: on.Kvm = False,
    serial: on.Serial = None,
    command: on.Exec = None,
    smt: on.Smt = None,
    boot: on.Boot = None,
    qemu: on.Qemu = None,
    ovmf: on.Ovmf = None,
    without: on.Without = None,
    inject: on.Inject = None,
    baud: on.Baud = None,
    power_on: on.PowerOn = None,
    power_off: on.PowerOff = None,
    reset: on.Reset = None,
    boot_timeout: on.BootTimeout = None,
    trial_timeout: on.TrialTimeout = None,
    any_plan: on.AnyPlan = False,
    only: Only = None,
    experiment: Experiments = None,
    soak: Soak = None,
    end: End = None,
    microcode: Microcode = None,
    local: on.Local = False,
    linux: on.Linux = None,
    require: Require = None,
    event_table: EventTables = None,
    cores: Cores = None,
    sim_cores: on.SimCores = None,
    kvm_cpu: on.KvmCpu = None,
    qemu_arg: on.QemuArg = None,
) -> None:
    """Run the checks on a target, collect its log, and judge it."""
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
        local=local,
        linux=linux,
        sim_cores=sim_cores,
        kvm_cpu=kvm_cpu,
        qemu_arg=qemu_arg or (),
    )
    target = options.target()
    if options.linux_option:
        refuse_stick_options(options.linux_option, end=end, microcode=microcode or None)
    end = ending(end)
    for warning in options.warnings():
        complain(warning)
    settings = Settings(
        "auto",
        baud,
        target.listen,
        b"".join(map(read_microcode, microcode or [])),
        parse_cores(items(cores)),
        HOLD_SECONDS if target.listen and not target.virtual else 0,
    )
    own = load_experiments(experiment or [])
    processors = with_event_files(load_processors(), event_table or ())
    checks = choose_checks(own, items(only))
    known = [*own, *shipped_checks()] if require else []
    required = required_ids(require, {check.id: check.aliases for check in known})
    if left_out := [name for name in required if all(check.id != name for check in checks)]:
        complain(f"--require names {', '.join(left_out)}, which this run's plan leaves out")
    if sim and any(processor.name == sim.lower() for processor in processors):
        for check in filter(own.__contains__, checks):
            runner = "linux" if options.linux_option else "firmware"
            for warning in vet_target(check, processors, sim.lower(), smt != "off", runner):
                complain(warning)
    checks = soaked(checks, soak)
    plan = compile_plan(checks, processors, end, settings)
    patience = options.patience(max(check.soak for check in checks))
    inputs = [*(experiment or []), *(microcode or []), *(event_table or [])]
    refuse_to_overwrite([output / name for name in (CAPTURE, *WRITERS)], inputs, "run", "folder")
    if sim:
        prove_simulator(sim, qemu, complain)
    with locked_folder(output):
        folder = RunFolder(output, inputs)
        with progress_bar(Console(stderr=True)) as show:

            def follow(record: Record) -> None:
                folder.take_over()
                show(record)

            session = run_session(
                target, plan, folder.capture, patience, any_plan=any_plan, follow=follow, warn=complain
            )
        if session.stopped:
            complain(session.stopped)
        if folder.path != output:
            complain(f"the earlier run in {output} is kept; this one's files are in {folder.path}")
        runs = session.own(judge_logs([folder.capture]))
        for each in runs:
            each.simulator, each.required = options.simulator(), required
        if microcode and any(each.boot.runner == "linux" for each in runs):
            complain("--microcode was not applied: the target ran the Linux runner, not the stick")
        finish(runs, folder.path, inputs)
