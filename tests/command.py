"""Calls `pmuvet` in a fork of the test's process, which has nothing left to import or load."""

import functools
import gc
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from pmuvet.base.exit_status import run_and_exit
from pmuvet.cli import app

COMMAND = Path(sys.executable).with_name("pmuvet")
"""For the tests of the process itself."""
RESULTS = Path(__file__).parents[1] / "results"
_MOST_SECONDS = 900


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

    @functools.cached_property
    def tables(self):
        """The same for `pmuvet report --verbose` on the run's log."""
        with TemporaryDirectory() as folder:
            return call("report", self.log, "--verbose", output=folder).words

    def trials(self, **wanted):
        found = [trial for trial in self.run["trials"] if wanted.items() <= trial.items()]
        assert found, f"no trial has {wanted}"
        return found


@functools.cache
def _warm_up():
    """What this imports and caches, every fork has."""
    with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        for command in (
            ["--help"],
            ["image", "--format=linux", "-o", f"{folder}/runner"],
            ["report", f"{RESULTS}/simulated/k10", "-o", folder],
        ):
            with suppress(SystemExit):
                app(command)
    gc.freeze()


def _become_the_command(arguments, streams, env, prepare):
    gc.freeze()  # The test's objects must not close the command's files.
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(len(streams), os.sysconf("SC_OPEN_MAX"))
    sys.stdin = sys.__stdin__ = os.fdopen(0)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w")
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w")
    sys.argv = [str(COMMAND), *map(str, arguments)]
    os.environ.update({"COLUMNS": "80", "NO_COLOR": "1"} | env)
    sys.dont_write_bytecode = True  # A test may limit the size of files.
    signal.alarm(_MOST_SECONDS)
    prepare()
    run_and_exit(lambda: app(prog_name="pmuvet"))


def _read(pipe):
    with open(pipe) as stream:
        return stream.read()


def call(*arguments, output=None, env=None, prepare=lambda: None):
    """`prepare` runs in the fork, just before the command."""
    _warm_up()
    arguments = [*arguments, *(["-o", output] if output else [])]
    (stdout, out), (stderr, err) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        try:
            _become_the_command(arguments, (os.open(os.devnull, os.O_RDONLY), out, err), env or {}, prepare)
        except SystemExit as ending:
            os._exit(ending.code or 0)
        finally:
            os._exit(99)
    os.close(out)
    os.close(err)
    with ThreadPoolExecutor(2) as pool:
        texts = list(pool.map(_read, (stdout, stderr)))
    result = Result(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), *texts, output)
    assert "Traceback" not in result.stderr, result.stderr
    return result
