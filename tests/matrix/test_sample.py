"""A few rows of `make matrix`."""

import pytest
from matrix.cells import Cell
from matrix.table import judge_row, run_cell

pytestmark = pytest.mark.usefixtures("emulator")


@pytest.mark.parametrize(
    ("cpu", "command", "runners"),
    [
        ("skylake", "survey", ["stick", "linux"]),
        ("zen4", "measure", ["stick", "kvm"]),
        ("prescott", "measure", ["stick"]),
        ("k10", "run", ["stick"]),
    ],
)
def test_a_row(cpu, command, runners, tmp_path):
    cells = [Cell(cpu, command, runner) for runner in runners]
    results = {
        cell.runner: run_cell(cell, cell.arguments(1, events=2, smt="off"), tmp_path) for cell in cells
    }
    assert judge_row(command, results)[1] == []
