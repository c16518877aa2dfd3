"""A runner that works for long says so, and one that hangs is still noticed."""

import io
import subprocess
from pathlib import Path

import pytest
from stick import Booted, assert_whole, boot_plan

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.targets import collect
from pmuvet.targets.link import Connection
from pmuvet.targets.stale import Identity

PROGRAM = Path(__file__).parents[2] / "build/tests/runner/two_threads"
GROUP = "group kernel=loop event=0x200c0 counts=instructions"


def run(group, flaw=""):
    plan = f"plan format=1 id=3\ncheck id=slow\n{GROUP} {group}"
    command = ["setarch", "--addr-no-randomize", PROGRAM, plan, flaw]
    return Booted(PROGRAM, subprocess.run(command, capture_output=True, check=True).stdout)


class Replay:
    """A link, and the collector's clock. Each line comes after its delay in seconds."""

    def __init__(self, lines):
        self.lines, self.now, self.last = list(lines), 0, 0

    def monotonic(self):
        return self.now

    def read(self, timeout):
        self.now += 1
        if not self.lines or self.now < self.last + self.lines[0][0]:
            return b""
        self.last = self.now
        return self.lines.pop(0)[1]

    def write(self, data):
        pass


@pytest.fixture
def collected(monkeypatch):
    def collected(lines):
        link = Replay(lines)
        monkeypatch.setattr(collect, "time", link)
        arguments = Identity("plan id=3\n"), io.BytesIO(), collect.Timeouts(), lambda record: None, print
        return collect.Collector(Connection(link), *arguments).collect()

    return collected


def test_a_trial_of_160_seconds_goes_on(collected):
    booted = run("turns=200 repeats=80", "windows-take-a-second")
    assert len(booted.of("alive")) >= 160 // 6
    judged = judge(*read_log(booted.serial), "log")
    assert judged.complete and [check.decision.verdict for check in judged.checks] == ["holds"]
    lines = [(5, line) for line in booted.serial.splitlines(keepends=True)]
    assert collected(lines) is None
    assert "the run hung in trial 1 (slow): no record for 120 seconds" in collected(lines[:20])


def test_a_long_window_is_announced_and_waited_for(collected):
    booted = run("turns=2000 repeats=1")
    assert not any("wait" in record for record in booted.of("alive"))
    booted = run("turns=1 sibling_turns=20000000 repeats=1")
    assert {record["wait"] for record in booted.of("alive")} == {"40"}
    lines = booted.serial.splitlines(keepends=True)
    assert collected((150 if b" trial " in line else 1, line) for line in lines) is None
    assert "hung" in collected((170 if b" trial " in line else 1, line) for line in lines)


@pytest.mark.slow
def test_the_stick_logs_it_from_inside_a_trial(emulator, tmp_path):
    booted = boot_plan(tmp_path, "broadwell", f"check id=soaked soak=7\n{GROUP}\n", without=["all"])
    assert_whole(booted, trials=1)
    assert booted.of("alive")
    assert Booted(booted.image, booted.file("/PMUVET/LOG0001.TXT")).of("alive") == booted.of("alive")
