"""Files that earlier versions wrote still open, and say the same."""

import re
from pathlib import Path

import pytest
from stick import boot_image

from pmuvet.image.logs import find_streams
from pmuvet.image.write import write_image
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.forms.summary import run_summary, write_summary
from pmuvet.targets.simulator import NO_PMU, load_catalogue

RESULTS = Path(__file__).parents[2] / "results"
FORMAT_1 = Path(__file__).with_name("format-1")
"""Never remade."""


def verdicts(summary):
    return re.findall(r"^(\w+) +([\w-]+(?: on [^:]+)?): ", summary, re.MULTILINE)


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in RESULTS.glob("*/*/summary.txt")), ids=lambda path: path.name
)
def test_a_stored_log_gives_its_stored_verdicts(tmp_path, folder):
    (log,) = find_streams(folder)
    write_summary(
        [run_summary(judge(boot, log.name)) for boot in read_log(log.chunks)], tmp_path / "summary.txt"
    )
    stored, again = ((each / "summary.txt").read_text() for each in (folder, tmp_path))
    assert verdicts(again) == verdicts(stored)
    assert verdicts(stored) or folder.parent.name == "hardware"  # A real run may die before its first check.
    assert (
        again.startswith("SIMULATED") == stored.startswith("SIMULATED") == (folder.parent.name != "hardware")
    )


def test_every_simulated_processor_has_a_result():
    assert {path.name for path in (RESULTS / "simulated").iterdir()} == {
        cpu.name for cpu in load_catalogue().cpus
    } - {NO_PMU}


def test_format_1_still_opens(emulator, pmuvet, tmp_path):
    write_image(tmp_path / "stick.img", (FORMAT_1 / "plan.txt").read_text())
    (tmp_path / "plan.log").write_bytes(boot_image(tmp_path / "stick.img", "haswell", boot="bios").serial)
    commands = [
        ("report", FORMAT_1 / "serial.log"),
        ("report", tmp_path / "plan.log"),
        ("run", "--sim=haswell", "--boot=bios", "--experiment", FORMAT_1 / "experiment.toml"),
    ]
    for command in commands:
        assert pmuvet(*command, output=tmp_path / "out").verdicts == {"experiment": "reproduced"}
        assert pmuvet("diff", FORMAT_1, tmp_path / "out").status == 0
