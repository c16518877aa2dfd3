"""Runs the installed command as a user would."""

import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("pmuvet")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command would compile the package anew.
os.environ["PMUVET_VERBOSE"] = "1"  # Most tests read the tables. reports/test_glance.py has the short form.


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path | None

    @functools.cached_property
    def runs(self):
        return json.loads((self.folder / "report.json").read_text())["runs"]

    @property
    def run(self):
        (run,) = self.runs
        return run

    @property
    def log(self):
        return self.folder / "serial.log"

    @property
    def verdicts(self):
        return {check["id"]: check["verdict"] for check in self.run["checks"]}

    @property
    def decided(self):
        """The verdicts of the checks that apply."""
        return {name: verdict for name, verdict in self.verdicts.items() if verdict != "not_applicable"}

    def check(self, name):
        (check,) = [check for check in self.run["checks"] if check["id"] == name]
        return check

    @property
    def findings(self):
        return [(finding["kind"], finding["value"]) for finding in self.run["findings"]]

    @property
    def words(self):
        """The terminal's text, with its layout taken out."""
        return " ".join(self.stdout.split())

    def trials(self, **wanted):
        found = [trial for trial in self.run["trials"] if wanted.items() <= trial.items()]
        assert found, f"no trial has {wanted}"
        return found


@pytest.fixture(scope="session")
def pmuvet():
    def call(*arguments, output=None, env=None):
        command = [COMMAND, *arguments, *(["-o", output] if output else [])]
        environment = os.environ | {"COLUMNS": "80", "NO_COLOR": "1"} | (env or {})
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.returncode, done.stdout, done.stderr, output)

    return call


@pytest.fixture(scope="session")
def boot(pmuvet, tmp_path_factory):
    """`boot(CPU, OPTION...)` runs `pmuvet run --sim`, once for each set of arguments.

    Unless told otherwise it boots on a BIOS and narrows nothing down, which is quicker.
    """

    @functools.cache
    def run(*arguments):
        firmware = () if "--boot" in arguments else ("--boot", "bios")
        narrow = () if "--narrow" in arguments else ("--no-narrow",)
        return pmuvet("run", "--sim", *arguments, *firmware, *narrow, output=tmp_path_factory.mktemp("run"))

    return run
