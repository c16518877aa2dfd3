"""The checks of a pytest session, and its one boot."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from pmuvet.base.errors import Status, UsageError
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.address import find_machine
from pmuvet.lab.children import Child, run_children
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.machine_command import Machine
from pmuvet.lab.pytest_options import PASSED_ON, given_options
from pmuvet.lab.result import Result
from pmuvet.plan.checks import CheckFile, check_names, choose_checks, find_ids, load_experiments, skip_checks
from pmuvet.report.words.widgets import plain
from pmuvet.run.validation import check_options
from pmuvet.targets.options import RunOptions

_CHOICE_OF_TESTS = ("only", "skip", "experiment")
_KEY = pytest.StashKey["PytestSession"]()


class PytestSession:
    def __init__(self, config: pytest.Config) -> None:
        given = given_options(config)
        self.machine = _machine(config, given.unset(*_CHOICE_OF_TESTS))
        self.kept: list[str] = []
        """Lines for the terminal alone: where the output folder's earlier run is, and why this one failed."""
        its = self.machine.options if self.machine else RunOptions()
        self._own = load_experiments([*its.experiment, *given.experiment])
        self._only, self._skip = given.only, [*given.skip, *its.skip]
        self.checks = skip_checks(self._checks(its, given.experiment), self._own, self._skip)
        if self.machine:
            self.machine = self.machine.with_options(experiment=[check.file.path for check in self._own])
            if given.expect:
                known = known_checks([self.machine])
                (self.machine,) = expecting([self.machine], find_expect_file(given.expect), known)
        self._required = self._find_required()

    @classmethod
    def of(cls, config: pytest.Config) -> "PytestSession":
        if _KEY not in config.stash:
            try:
                config.stash[_KEY] = cls(config)
            except UsageError as error:
                raise pytest.UsageError(*(f"pmuvet: {plain(line).plain}" for line in error.args)) from None
            except OSError as error:
                raise pytest.UsageError(f"pmuvet: {error.filename}: {error.strerror}") from None
        return config.stash[_KEY]

    def _checks(self, its: RunOptions, paths: Sequence[Path]) -> list[CheckFile]:
        """A lab's machine runs what its file says, and any other the shipped checks; experiments add."""
        if self._only:
            return choose_checks(self._own, self._only)
        chosen = choose_checks(load_experiments(its.experiment), its.only)
        return list({check.id.casefold(): check for check in [*chosen, *load_experiments(paths)]}.values())

    def _find_required(self) -> list[str]:
        """The IDs that the plan must hold. A capture has its plan already."""
        if not self.machine or not self.machine.options.require or self.machine.log:
            return []
        return find_ids(self.machine.options.require, check_names(self._own))

    def boot(self, selected: Collection[str], folder: Path) -> Result:
        """With no check selected, the plan is what `pmuvet run` would choose. Else required ones join it."""
        assert self.machine is not None
        selected = {*selected, *self._required} if selected else ()
        only = [check.id for check in self.checks if check.id in selected]
        machine = self.machine.with_options(
            only=only or self._only or self.machine.options.only,
            skip=[check.id for check in self._own if check.id not in only] if only else self._skip,
        )
        child = Child(machine, folder)
        run_children([child], 1)
        self.kept = child.kept()
        if child.status == Status.INCOMPLETE:
            self.kept += child.complaints()
        if not (runs := child.runs()):
            if child.status == Status.USAGE:
                pytest.exit(f"pmuvet: {child.why_no_report().detail}", pytest.ExitCode.USAGE_ERROR)
            pytest.fail(child.why_no_report().text, pytrace=False)
        run = max(reversed(runs), key=lambda each: each["status"])
        return Result(child.report_folder or folder, run)


def _machine(config: pytest.Config, given: RunOptions) -> Machine | None:
    """An option that may repeat adds to that of a lab's machine, and any other replaces it."""
    address, arguments = config.getoption("pmuvet_target"), config.getoption("pmuvet_option")
    if not address and (environment := config.getoption("lg_env", None)):
        address = f"labgrid:{environment}"
    values = given.given()
    options = [option for option in PASSED_ON if option.name in values]
    if not address:
        if options:
            raise UsageError(
                f"--pmuvet-{options[0].switch} needs a target, such as --pmuvet-target sim:broadwell"
            )
        return None
    machine = find_machine(address, config.getoption("lg_coordinator", None))
    shared = config.getoption("tx", None) or hasattr(config, "workerinput")
    if shared and not machine.is_shareable:
        raise UsageError("pytest-xdist would boot one machine from several workers; leave out -n")
    for option in options:
        if option.is_list:
            values[option.name] = (*getattr(machine.options, option.name), *values[option.name])
    machine = replace(machine.with_options(**values), arguments=arguments)
    if machine.log:
        of_a_boot = [option.switch for option in options if not option.for_logs]
        if arguments or of_a_boot:
            raise UsageError(f"a log is judged as it is; leave out --pmuvet-{(*of_a_boot, 'option')[0]}")
    elif not arguments:  # Those may change what the others mean, so `pmuvet run` has to check them all.
        check_options(machine.options)
    return machine
