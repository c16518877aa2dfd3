"""The way from a run's options to its target, and from a plan to judged runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from pmuvet.base.errors import complain, writing
from pmuvet.judge.model import Run, Verdict
from pmuvet.log.capture import CAPTURE
from pmuvet.log.records import Record
from pmuvet.plan.settings import HOLD_SECONDS, Settings
from pmuvet.processors.signature import Signature
from pmuvet.report.folder.files import WRITERS, refuse_to_overwrite
from pmuvet.report.folder.takeover import RunFolder, locked_folder, say_not_started
from pmuvet.report.terminal.progress import progress_bar
from pmuvet.run.judging import judge_logs
from pmuvet.run.narrow import narrow
from pmuvet.run.probe import find_signature
from pmuvet.run.selection import check_settings, read_settings
from pmuvet.run.self_test import check_simulator
from pmuvet.run.session import run_session
from pmuvet.run.validation import check_options
from pmuvet.targets.choice import host_notes, lacks_siblings, make_target, timeouts
from pmuvet.targets.hypervisor import HypervisorTarget
from pmuvet.targets.link import Target
from pmuvet.targets.options import RunOptions


@dataclass(frozen=True)
class Setup:
    options: RunOptions
    target: Target
    settings: Settings
    signature: Signature | None = None
    """Of the target, if it had to be asked."""


def set_up(options: RunOptions) -> Setup:
    check_options(options)
    target = make_target(options)
    if lacks_siblings(options):
        complain("this host has no two SMT siblings for pmuvet to use, so the guest runs with --smt off")
    signature = None
    if any(path.is_dir() for path in options.microcode):
        check_settings(options)
        signature = find_signature(options, target)
    settings = replace(
        read_settings(options, signature),
        uart=target.uart if isinstance(target, HypervisorTarget) else "auto",
        listen=target.listen,
        hold=HOLD_SECONDS if target.listen and not target.virtual else 0,
        notes=host_notes(options, target),
    )
    return Setup(options, target, settings, signature)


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
                timeouts(options, soak),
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
        if (
            options.narrow
            and _may_run_again(options, runs[-1])
            and _narrow(setup, plan, runs[-1], folder.capture)
        ):
            runs = session.own(judge_logs([folder.capture]))
        for each in runs:
            each.target, each.choice = options.repeated("chip", "runner"), options.repeated("checks")
            each.expected = dict(expected)
        if options.microcode and any(each.boot.runner == "linux" for each in runs):
            complain("--microcode was not applied: the target ran the Linux runner, not the stick")
        yield runs, folder.path


@contextmanager
def kept(
    log: bytes, output: Path, inputs: Sequence[Path], expected: Mapping[str, Verdict]
) -> Iterator[tuple[list[Run], Path]]:
    """The same for a log that needed no machine."""
    refuse_to_overwrite([output / name for name in (CAPTURE, *WRITERS)], inputs, "run", "folder")
    with locked_folder(output):
        folder = RunFolder(output, inputs)
        with writing(folder.capture):
            folder.capture.parent.mkdir(exist_ok=True)
            folder.capture.write_bytes(log)
        folder.take_over()
        runs = judge_logs([folder.capture])
        runs[-1].expected = dict(expected)
        yield runs, folder.path


def _may_run_again(options: RunOptions, run: Run) -> bool:
    """Not if it would take a reboot of a real machine. A runner that took our plan has our run ID."""
    has_power = options.power_on or options.power_off or options.reset
    is_program = options.exec and run.boot.runner == "linux" and "run" in run.boot.begin and not has_power
    return run.complete and bool(options.sim or options.kvm or options.local or is_program)


def _narrow(setup: Setup, first_plan: str, run: Run, log: Path) -> bool:
    def collect(plan: str, further: Path) -> None:
        with progress_bar(Console(stderr=True)) as show:
            session = run_session(setup.target, plan, further, timeouts(setup.options), follow=show)
        if session.stopped:
            complain(f"the deviations were not narrowed down: {session.stopped}")

    return narrow(run, first_plan, setup.settings, setup.options.ending, log, collect)
