"""`pmuvet report` finds logs on sticks and in folders."""

import os

import pytest
from stick import mtools

from pmuvet.image.logs import find_streams
from pmuvet.image.write import write_image


@pytest.mark.parametrize("form", ["gpt", "mbr"])
def test_logs_in_an_image_copied_to_a_larger_stick(pmuvet, tmp_path, form):
    image, log = tmp_path / "a@@stick.img", tmp_path / "log"
    write_image(tmp_path / "plain.img", "", form)
    for number in "21":
        log.write_text(number)
        mtools(tmp_path / "plain.img", "mcopy", log, f"::PMUVET/LOG000{number}.TXT")
    (tmp_path / "plain.img").rename(image)
    os.truncate(image, 100 << 20)
    assert [b"".join(log.chunks) for log in find_streams(image)] == [b"1", b"2"]
    runs = pmuvet("report", image, output=tmp_path / "out").runs
    assert [run["log"] for run in runs] == [f"LOG000{number}.TXT" for number in "12"]


@pytest.mark.parametrize(
    ("name", "folder"), [("PMUVET/LOG0001.TXT", ""), ("pmuvet/log0001.txt", "pmuvet"), ("serial.log", "")]
)
def test_logs_in_a_folder(tmp_path, name, folder):
    log = tmp_path / name
    log.parent.mkdir(exist_ok=True)
    log.write_text("text")
    log.with_name("PLAN.TXT").write_text("plan")
    assert [(found.name, b"".join(found.chunks)) for found in find_streams(tmp_path / folder)] == [
        (str(log), b"text")
    ]


@pytest.mark.parametrize("name", ["stick.img", ""])
def test_no_logs(pmuvet, tmp_path, name):
    write_image(tmp_path / "stick.img", "")
    result = pmuvet("report", tmp_path / name, output=tmp_path / "out")
    assert result.status == 2
    assert "holds no log" in result.stderr


def test_report_spares_its_input(pmuvet, tmp_path):
    log = tmp_path / "report.json"
    log.write_text("a capture")
    assert pmuvet("report", log, output=tmp_path).status == 2
    assert log.read_text() == "a capture"
