"""One real boot under pytest, whose log the other tests replay."""

import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def run_pytest():
    def call(folder, *arguments, tests=("--pyargs", "pmuvet.checks")):
        command = [sys.executable, "-m", "pytest", "-rs", *tests, *map(str, arguments)]
        environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
        )
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done

    return call


@pytest.fixture(scope="session")
def prescott(emulator, run_pytest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prescott")
    options = (
        "--pmuvet-target=sim:prescott",
        "--pmuvet-option=--boot=bios",
        "--pmuvet-output=out",
        "--junitxml=junit.xml",
    )
    return folder, run_pytest(folder, *options, "-k", "netburst-active-thread or explained")


@pytest.fixture
def capture(prescott, tmp_path):
    path = tmp_path / "good.log"
    path.write_bytes((prescott[0] / "out/serial.log").read_bytes())
    return path
