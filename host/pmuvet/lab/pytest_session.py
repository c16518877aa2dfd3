"""The checks of a pytest session, and its one boot."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pytest

from pmuvet.base.errors import Status, UsageError
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.address import find_machine
from pmuvet.lab.children import Child, run_children
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.machine_command import Machine
from pmuvet.lab.result import Result
from pmuvet.plan.checks import CheckFile, check_names, choose_checks, find_ids, load_experiments, skip_checks
from pmuvet.report.words.widgets import plain

_KEY = pytest.StashKey["PytestSession"]()


class PytestSession:
    def __init__(self, config: pytest.Config) -> None:
        self.machine = _machine(config)
        self.result: Result | None = None
        self.kept: list[str] = []
        """Lines for the terminal alone: where the output folder's earlier run is, and why this one failed."""
        paths = [Path(name).absolute() for name in config.getoption("pmuvet_experiment")]
        self._own = load_experiments([*(self.machine.experiments if self.machine else ()), *paths])
        self._only, self._skip = (_names(config, option) for option in ("pmuvet_only", "pmuvet_skip"))
        if self.machine:
            self._skip += self.machine.skip
        self.checks = skip_checks(self._checks(paths), self._own, self._skip)
        if self.machine and (expect := config.getoption("pmuvet_expect")):
            known = known_checks(
                [replace(self.machine, experiments=tuple(check.file.path for check in self._own))]
            )
            self.machine = expecting(self.machine, find_expect_file(expect), known)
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

    def _checks(self, paths: list[Path]) -> list[CheckFile]:
        """A lab's machine runs what its file says, and any other the shipped checks; experiments add."""
        machine = self.machine
        if self._only:
            return choose_checks(self._own, self._only)
        if machine and (machine.only or machine.experiments):
            chosen = choose_checks(load_experiments(machine.experiments), machine.only)
        else:
            chosen = choose_checks([], [])
        return list({check.id.casefold(): check for check in [*chosen, *load_experiments(paths)]}.values())

    def _find_required(self) -> list[str]:
        """The IDs that the plan must hold. A capture has its plan already."""
        if not self.machine or not self.machine.require or self.machine.log:
            return []
        return find_ids(self.machine.require, check_names(self._own))

    def boot(self, selected: Collection[str], folder: Path) -> Result:
        """With no check selected, the plan is what `pmuvet run` would choose. Else required ones join it."""
        assert self.machine is not None
        selected = {*selected, *self._required} if selected else ()
        only = [check.id for check in self.checks if check.id in selected]
        machine = replace(
            self.machine,
            only=tuple(only or self._only or self.machine.only),
            skip=tuple([check.id for check in self._own if check.id not in only] if only else self._skip),
            experiments=tuple(check.file.path for check in self._own),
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
        self.result = Result(child.report_folder or folder, run)
        return self.result


def _names(config: pytest.Config, option: str) -> list[str]:
    return [name.strip() for text in config.getoption(option) for name in text.split(",") if name.strip()]


def _machine(config: pytest.Config) -> Machine | None:
    address = config.getoption("pmuvet_target")
    if not address and (environment := config.getoption("lg_env", None)):
        address = f"labgrid:{environment}"
    require = _names(config, "pmuvet_require")
    if not address:
        if require or config.getoption("pmuvet_expect"):
            option = "--pmuvet-require" if require else "--pmuvet-expect"
            raise UsageError(f"{option} needs a target, such as --pmuvet-target sim:broadwell")
        return None
    machine = find_machine(address, config.getoption("lg_coordinator", None))
    shared = config.getoption("tx", None) or hasattr(config, "workerinput")
    if shared and not machine.is_shareable:
        raise UsageError("pytest-xdist would boot one machine from several workers; leave out -n")
    options = config.getoption("pmuvet_option")
    if options and machine.log:
        raise UsageError("a log is judged as it is; leave out --pmuvet-option")
    return replace(machine, options=(*machine.options, *options), require=(*machine.require, *require))
