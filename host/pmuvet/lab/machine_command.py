"""A machine, and the command that runs it."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pmuvet.lab.engine import Lease
from pmuvet.log.model import Problem
from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions

# -P keeps files in the working folder from standing in for modules.
PYTHON = (sys.executable, "-P", "-m")
EXPECT_FILE = ".expect.toml"
"""In a machine's folder: its `expected`, for its command to read."""


@dataclass(frozen=True)
class Machine:
    name: str
    options: RunOptions = field(default_factory=RunOptions)
    """Their paths are absolute."""
    log: Path | None = None
    """A capture to judge in place of a boot."""
    home: Path | None = None
    """The folder that its commands run in."""
    expected: Mapping[str, str] = field(default_factory=dict)
    """The verdicts that set no status, by the check's ID. They stand for the option `expect`."""
    arguments: Sequence[str] = ()
    """Further ones for `pmuvet run`, as the user wrote them."""
    words: Sequence[str] = ("run",)
    """pmuvet's command, with the options that `run` lacks."""
    lease: Lease | None = None
    """If it is borrowed. The target in `options` then only stands for the one that the lease gives."""
    obstacle: Problem | None = None
    """Why it cannot be started."""

    @property
    def is_shareable(self) -> bool:
        """Whether several runs at once leave each other alone."""
        return bool(self.log or self.options.sim)

    def with_options(self, **values: Any) -> "Machine":
        return replace(self, options=replace(self.options, **values))

    @property
    def runs_checks(self) -> bool:
        return self.words[0] == "run"

    def command(self, folder: Path) -> list[str]:
        borrow = [*PYTHON, "pmuvet.lab.lease", json.dumps(self.lease)] if self.lease else []
        return [*borrow, *self.own_command(folder)]

    def own_command(self, folder: Path) -> list[str]:
        output = f"--output={folder.absolute()}"
        options = replace(
            self.options, expect=str(folder.absolute() / EXPECT_FILE) if self.expected else None
        )
        if self.log:
            options = options.unset(*(name for name, option in OPTIONS.items() if not option.for_logs))
            return [*PYTHON, "pmuvet", "report", str(self.log.absolute()), *options.arguments(), output]
        options = options.unset(*TARGETS) if self.lease else options
        return [*PYTHON, "pmuvet", *self.words, *options.arguments(), *self.arguments, output]
