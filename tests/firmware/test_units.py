"""Runs the firmware's native unit tests, which `make test` builds under ASan and UBSan."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(path.stem for path in HERE.glob("unit_*.c")))
def test_unit(name):
    done = subprocess.run(
        [HERE.parent.parent / "build/tests/firmware" / name], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
