"""A machine, and the command that runs it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# -P keeps files in the working folder from standing in for modules.
PYTHON = (sys.executable, "-P", "-m")
EXPECT_FILE = ".expect.toml"
"""In a machine's folder: its `expected`, for its command to read."""


@dataclass(frozen=True)
class Machine:
    name: str
    options: tuple[str, ...] = ()
    """Of `pmuvet run`, apart from the choice of checks."""
    only: tuple[str, ...] = ()
    experiments: tuple[Path, ...] = ()
    log: Path | None = None
    """A capture to judge in place of a boot."""
    home: Path | None = None
    """The folder that its commands run in."""
    require: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    expected: Mapping[str, str] = field(default_factory=dict)
    """The verdicts that set no status, by the check's ID."""

    @property
    def is_shareable(self) -> bool:
        """Whether several runs at once leave each other alone."""
        return self.log is not None or any(option.startswith("--sim=") for option in self.options)

    def command(self, folder: Path) -> list[str]:
        output = f"--output={folder.absolute()}"
        gate = [f"--require={name}" for name in self.require]
        if self.expected:
            gate.append(f"--expect={folder.absolute() / EXPECT_FILE}")
        if self.log:
            return [*PYTHON, "pmuvet", "report", str(self.log.absolute()), *gate, output]
        choice = [*(f"--only={name}" for name in self.only), *(f"--skip={name}" for name in self.skip)]
        experiments = [f"--experiment={path.absolute()}" for path in self.experiments]
        return [*PYTHON, "pmuvet", "run", *self.options, *choice, *experiments, *gate, output]
