"""Each command that writes is killed, or meets a full disk, at drawn moments. Nothing earlier is lost.

A moment is the Nth change to the file system, which an audit hook counts in a forked command.
"""

import errno
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import chdir

import pytest
from command import call
from host.synthetic import EXACT, Log
from stick import mtools

from pmuvet.image.executable import is_runner
from pmuvet.image.write import write_image
from pmuvet.report.folder.files import WRITERS
from pmuvet.run.judging import judge_logs

DRAWS = int(os.environ.get("PMUVET_MOMENTS", "2"))
"""For each command and mishap. 100 tries every moment."""
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.truncate", "os.chmod", "os.chown")
TARGET = ["--exec", "cat new.log", "--any-plan"]
COMMANDS = {
    "run": ["run", "--only=exact-count", *TARGET, "-o", "out"],
    "run that never starts": ["run", "--only=exact-count", "--exec", "echo login:", "-o", "out"],
    "discover": ["discover", *TARGET, "-o", "out"],
    "survey": ["survey", "--cpu=zen4", "--events=ex_ret_instr", *TARGET, "-o", "out"],
    "measure": ["measure", "nop", "--cpu=zen4", *TARGET, "-o", "out"],
    "report": ["report", "new.log", "-o", "out"],
    "lab": ["lab", "lab.toml", "--baseline", "night", "-o", "night"],
    "accept": ["accept", "night"],
    "image": ["image", "--only=exact-count", "--format=linux", "--force", "-o", "sticks/stick.img"],
}
FOLDERS = {"lab": "night", "accept": "night", "image": "sticks"}
OLD = Log(boot="00000a").check("exact-count").group().count(*EXACT).end().bytes()
NEW = Log(boot="00000b").check("exact-count").group().count(*[(10007, 1)] * 30).end().bytes()


def forked(home, arguments, prepare=lambda: None):
    """The status, and what it printed."""
    with chdir(home):
        result = call(*arguments, prepare=prepare)
    return result.status, result.stdout + result.stderr


def at_each_change(folder, action):
    """Calls `action` with 0, 1, ... just before each change within the folder."""
    seen = 0

    def hook(event, arguments):
        nonlocal seen
        is_change = event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_change and folder in str(arguments[0]).split(os.sep):
            seen += 1
            action(seen - 1)

    return lambda: sys.addaudithook(hook)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "/.pmuvet-" not in str(path))
    return {path: path.read_bytes() for path in files if path.name != "output.txt"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A run with an edited finding, a lab on the night of a regression, and a stick with a log."""
    home = tmp_path_factory.mktemp("original")
    (home / "lab.toml").write_text('[machines.m]\nlog = "new.log"\n')
    for log, statuses in (OLD, {"run": 0, "lab": 0}), (NEW, {"lab": 1}):
        (home / "new.log").write_bytes(log)
        assert {name: forked(home, COMMANDS[name])[0] for name in statuses} == statuses
    report = json.loads((home / "out/report.json").read_text())
    (home / "out/report.json").write_text(json.dumps(report | {"listed": "findings/edited.toml"}))
    (home / "out/findings").mkdir()
    (home / "out/findings/edited.toml").write_text("turns = 7")
    (home / "sticks").mkdir()
    write_image(home / "sticks/stick.img", "")
    mtools(home / "sticks/stick.img", "mcopy", home / "out/serial.log", "::PMUVET/LOG0001.TXT")
    return home


class Scene:
    """A fresh copy of what one command works on."""

    def __init__(self, original, home, command):
        self.home, self.command, self.arguments = home, command, COMMANDS[command]
        self.folder = home / FOLDERS.get(command, "out")
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(original / self.folder.name, self.folder)
        for name in "lab.toml", "new.log":
            shutil.copy(original / name, home)
        self.before = contents(self.folder)

    def run(self, prepare=lambda: None):
        return forked(self.home, self.arguments, prepare)

    def check(self, together):
        now = contents(self.folder)
        if self.command == "image":
            image = self.folder / "stick.img"
            saved = [data for path, data in now.items() if path.name == "LOG0001.TXT"]
            assert now[image] == self.before[image] or (is_runner(now[image]) and OLD in saved)
            return
        kept = {(path.name, data): path for path, data in now.items()}
        assert [path for path, data in self.before.items() if (path.name, data) not in kept] == []
        if self.command in ("lab", "accept"):
            assert json.loads(now[self.folder / "baseline.json"])["runs"][0]["name"] == "m"
            return
        log = kept["serial.log", OLD]
        assert judge_logs([log])[0].complete
        if together:
            names = (path.relative_to(self.folder) for path in self.before)
            assert all(now[log.parent / name] == self.before[self.folder / name] for name in names)
        if (report := now.get(self.folder / "report.json")) and b"00000b" in report:
            assert all(self.folder / name in now for name in WRITERS) and log.parent != self.folder


@pytest.fixture(scope="module", params=COMMANDS)
def undisturbed(request, original, tmp_path_factory):
    """The command, its status, and how many changes it makes."""
    scene = Scene(original, tmp_path_factory.mktemp("whole"), request.param)
    status, printed = scene.run(at_each_change(scene.folder.name, lambda _: print("<change>")))
    scene.check(together=True)
    assert status in (0, 1, 3) and printed.count("<change>") > 5
    return request.param, status, printed.count("<change>")


@pytest.mark.parametrize("mishap", ["SIGKILL", "SIGTERM", "ENOSPC"])
def test_a_command_that_is_cut_short_loses_nothing(original, tmp_path, undisturbed, mishap):
    command, usual, changes = undisturbed

    def strike(number):
        if mishap == "ENOSPC" and number >= moment:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if number == moment:
            os.kill(os.getpid(), getattr(signal, mishap))

    for moment in random.Random(command + mishap).sample(range(changes), min(DRAWS, changes)):
        scene = Scene(original, tmp_path, command)
        status, printed = scene.run(at_each_change(scene.folder.name, strike))
        allowed = {"SIGKILL": [-signal.SIGKILL], "SIGTERM": [3, 130], "ENOSPC": [3, usual]}[mishap]
        assert status in allowed, (moment, printed)
        scene.check(together=mishap == "SIGTERM")
    assert scene.run()[0] == usual
    scene.check(together=False)


def test_a_limit_on_the_size_of_files_loses_nothing(original, tmp_path, undisturbed):
    scene = Scene(original, tmp_path, undisturbed[0])
    most = random.Random(scene.command).randrange(2000)
    status, printed = scene.run(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)))
    assert status == 3 and "File too large" in printed, printed
    scene.check(together=True)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path], check=False).returncode:
        pytest.skip("a tmpfs cannot be mounted")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def test_a_full_disk_loses_nothing(original, small_disk, undisturbed):
    command, usual, _ = undisturbed
    scene = Scene(original, small_disk, command)
    spare = random.Random(command).randrange(2) * 4096
    with (small_disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free - spare)
    status, printed = scene.run()
    assert status == 3 and "No space left on device" in printed, printed
    scene.check(together=True)
    (small_disk / "filler").unlink()
    assert scene.run()[0] == usual
    scene.check(together=True)
