"""The fixtures that run pmuvet, and the mark on the tests that boot."""

import fcntl
import functools
import gzip
import hashlib
import os
import pickle
import shutil

import pytest
from command import RESULTS, call

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every new process would compile the package anew.
os.environ.pop("PMUVET_VERBOSE", None)

QEMU = "qemu-system-x86_64"
LONGEST = ("hypervisors", "package", "linux")
"""These folders' boots go first, so that no worker is left alone with one at the end."""


@pytest.fixture(scope="session")
def emulator():
    """Lets a test start QEMU or Bochs. Each test that uses it, or a fixture that does, is marked `boots`."""


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "emulator" in item.fixturenames:
            item.add_marker("boots")
    yield
    items.sort(key=lambda item: (0, item.path.parent.name not in LONGEST) if boots(item) else (1, 0))


def boots(item):
    return item.get_closest_marker("boots") is not None


@pytest.fixture(scope="session")
def watched_qemu(tmp_path_factory):
    """A folder for the head of PATH. Its QEMU leaves the file `started` there."""
    folder = tmp_path_factory.mktemp("watched")
    script = f'#!/bin/sh\n[ "$1" = -version ] || : >{folder}/started\nexec {shutil.which(QEMU)} "$@"\n'
    (folder / QEMU).write_text(script)
    (folder / QEMU).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield folder


@pytest.fixture(autouse=True)
def only_a_marked_test_boots(request, watched_qemu, monkeypatch):
    if boots(request.node):
        monkeypatch.setenv("PATH", os.environ["PATH"].removeprefix(f"{watched_qemu}{os.pathsep}"))
    yield
    if (watched_qemu / "started").exists():
        (watched_qemu / "started").unlink()
        assert boots(request.node), "the test started QEMU, so it must use the fixture `emulator`"


@pytest.fixture(scope="session")
def pmuvet():
    return call


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(KEY, MAKE)` gives `MAKE(FOLDER)`, which only the first of the workers to ask calls."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared"
    made = {}

    def get(key, make):
        folder = shared / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        if folder not in made:
            folder.mkdir(parents=True, exist_ok=True)
            with folder.with_suffix(".pickle").open("a+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                if not (data := file.read()):
                    file.write(data := pickle.dumps(make(folder)))
            made[folder] = data
        return pickle.loads(made[folder])

    return get


@pytest.fixture(scope="session")
def simulate(emulator, once):
    """`simulate(COMMAND, CPU, OPTION...)` runs the command with `--sim`, once for each set of options.

    Unless told otherwise it boots on a BIOS and narrows nothing down, which is quicker.
    """

    def run(command, cpu, *arguments):
        words = [part for word in map(str, arguments) for part in word.split("=", int(word.startswith("--")))]
        words += [] if {"--boot", "--hypervisor"} & set(words) else ["--boot", "bios"]
        words += [] if {"--narrow", "--no-narrow"} & set(words) else ["--no-narrow"]
        options = sorted("\0".join(["", *words]).split("\0--"))
        return once(
            (command, cpu, options), lambda folder: call(command, "--sim", cpu, *words, output=folder)
        )

    return run


@pytest.fixture(scope="session")
def boot(simulate):
    return functools.partial(simulate, "run")


@pytest.fixture(scope="session")
def experiments(once):
    """`experiments({NAME: TEXT})` gives the options that run all of these in one boot."""

    def write(texts, folder):
        for name, text in texts.items():
            (folder / f"{name}.toml").write_text(text)
        return [f"--experiment={folder}/{name}.toml" for name in texts]

    return lambda texts: once(texts, functools.partial(write, texts))


@pytest.fixture(scope="session")
def stored(once):
    """`stored(CPU)` runs `pmuvet report` on that processor's log in results/simulated."""

    def report(cpu, folder):
        log = gzip.decompress((RESULTS / "simulated" / cpu / "serial.log.gz").read_bytes())
        (folder / "serial.log").write_bytes(log)
        return call("report", folder / "serial.log", output=folder)

    return lambda cpu: once(("stored", cpu), functools.partial(report, cpu))
