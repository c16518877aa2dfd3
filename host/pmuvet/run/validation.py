"""Finds the mistakes in a run's options, for the command line, lab files and pytest alike."""

from collections.abc import Callable, Iterator, Sequence

from pmuvet.base.errors import UsageError
from pmuvet.base.option import BadOption, about
from pmuvet.plan.checks import soaked
from pmuvet.plan.settings import Settings, parse_cores
from pmuvet.targets.choice import qemu_words
from pmuvet.targets.hypervisor import linux_words
from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions
from pmuvet.targets.port import configure_port
from pmuvet.targets.simulator import find_cpu, simulator_arguments, with_svm


def check_options(options: RunOptions) -> None:
    for mistake in find_mistakes(options):
        raise mistake


def find_mistakes(options: RunOptions) -> Iterator[BadOption]:
    """Reads no file. An option that is wrong is left out when the later ones are checked."""
    targets = [name for name in options.given() if name in TARGETS]
    if len(targets) != 1:
        *others, last = (f"{OPTIONS[name].flag} {OPTIONS[name].metavar}".strip() for name in TARGETS)
        raise UsageError(f"give exactly one of {', '.join(others)} and {last}")
    for name, option in OPTIONS.items():
        value = getattr(options, name)
        try:
            with about(name):
                if not (conflict := option.conflict(targets[0], vars(options))):
                    option.check(value)
                    if name in _CHECKS and value not in (None, ()):
                        _CHECKS[name](options)
                elif option.is_given(value):
                    raise UsageError(conflict)
        except BadOption as mistake:
            yield mistake
            options = options.unset(name)


def _simulator(options: RunOptions, without: Sequence[str] = (), inject: Sequence[str] = ()) -> None:
    if options.sim:
        smt = "off" if options.smt_setting == "off" else "on"  # It may not have been checked yet.
        simulator_arguments(options.sim, smt, without, inject, cores=options.core_count)


def _hypervisor(options: RunOptions) -> None:
    if options.sim and find_cpu(options.sim).name not in with_svm():
        raise UsageError(
            f"--hypervisor needs AMD's SVM, since QEMU emulates no VMX, and {options.sim} has none; "
            f"choose {', '.join(with_svm())}"
        )
    if options.hypervisor == "xen" and (options.smt == "on" or (options.sim_cores or 1) > 1):
        raise UsageError("a guest of --hypervisor xen has one processor; leave out --smt and --sim-cores")


_CHECKS: dict[str, Callable[[RunOptions], object]] = {
    "sim": lambda options: options.sim and find_cpu(options.sim),
    "serial": lambda options: options.serial and configure_port(options.serial),
    "sim_cores": _simulator,
    "without": lambda options: _simulator(options, without=options.without),
    "inject": lambda options: _simulator(options, inject=options.inject),
    "hypervisor": _hypervisor,
    "linux_arg": lambda options: linux_words(options.linux_arg),
    "qemu_arg": qemu_words,
    "baud": lambda options: Settings(baud=options.baud),
    "cores": lambda options: parse_cores(options.cores),
    "soak": lambda options: soaked([], options.soak),
}
"""What an option must pass beyond its declaration. Each asks the code that will use the value."""
