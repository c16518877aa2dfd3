"""Many machines in one report, and several nights of them."""

import html
import json
import re

import pytest
from host.synthetic import Log

from pmuvet.report.words.fleet import MOST_IN_FULL

MANY = MOST_IN_FULL + 4


def capture(number, out_by=0, microcode="0x2f", day=1):
    log = Log(boot=f"{day:02x}{number:04x}", microcode=f"{microcode} date=2026-01-{day:02}T03:00:00")
    log.check("exact-count").group(trials=4)
    for counter in range(4):
        log.count(*[(10000 + out_by, 0)] * 5, counter=counter)
    return log.end().bytes()


def table(folder, name):
    """The words of each row."""
    rows = re.search(rf'<table id="{name}">.*?</table>', (folder / "report.html").read_text(), re.DOTALL)[0]
    words = (html.unescape(re.sub("<[^>]*>", " ", row)) for row in rows.split("<tr>")[2:])
    return [" ".join(row.split()) for row in words]


@pytest.fixture
def logs(tmp_path):
    odd = {7: {"out_by": 40}, 11: {"microcode": "0x30"}}
    for number in range(MANY):
        (tmp_path / f"m{number:02}.log").write_bytes(capture(number, **odd.get(number, {})))
    return sorted(tmp_path.glob("*.log"))


def test_machines_that_agree_share_a_row_and_the_odd_ones_come_first(pmuvet, logs, tmp_path):
    result = pmuvet("report", *logs, output=tmp_path / "out")
    broken, updated, usual = table(result.folder, "fleet")
    assert result.status == 1 and "m00.log and 17" in result.words
    assert broken.startswith("m07.log") and "exact-count violated (theirs: holds)" in broken
    assert updated.startswith("m11.log") and "Unlike 18 others with its processor: microcode 0x30" in updated
    assert usual.startswith("m00.log and 17 more m01.log, m02.log")
    assert (result.folder / "report.html").read_text().count("<article>") == 3


def test_many_logs_give_what_each_gives_alone(pmuvet, logs, tmp_path):
    together = pmuvet("report", *logs, output=tmp_path / "all")
    for number in 0, 7:
        alone = pmuvet("report", logs[number], output=tmp_path / str(number))
        assert json.dumps(together.runs[number]).replace("-run8", "") == json.dumps(alone.run)
    assert (together.folder / together.runs[7]["deviations"][0]["mail"]).is_file()
    assert len((together.folder / "trials.csv").read_text().splitlines()) == 1 + 4 * MANY
    again = pmuvet("report", together.folder / "records.zip", output=tmp_path / "again")
    assert [run["status"] for run in again.runs] == [run["status"] for run in together.runs]


def test_many_logs_take_what_is_expected_and_required(pmuvet, logs, tmp_path):
    (tmp_path / "known.toml").write_text('exact-count = "violated"')
    assert pmuvet("report", *logs, "--expect", tmp_path / "known.toml", output=tmp_path / "a").status == 0
    assert pmuvet("report", *logs, "--require=wrap", output=tmp_path / "b").status == 3
    assert "unknown check 'warp'" in pmuvet("report", *logs, "--require=warp", output=tmp_path / "c").stderr


def test_several_nights_show_when_each_verdict_changed(pmuvet, tmp_path):
    (tmp_path / "lab.toml").write_text('[machines.steady]\nlog = "a.log"\n[machines.ailing]\nlog = "b.log"')
    nights = [{}, {}, {"out_by": 40, "microcode": "0x30"}, None, {"microcode": "0x30"}]
    for day, ailing in enumerate(nights, 1):
        (tmp_path / "a.log").write_bytes(capture(1, day=day))
        (tmp_path / "b.log").write_bytes(
            capture(2, day=day, **ailing or {})[: -200 if ailing is None else None]
        )
        pmuvet("lab", tmp_path / "lab.toml", output=tmp_path / f"night-{day}")
    result = pmuvet("report", *sorted(tmp_path.glob("night-*")), output=tmp_path / "out")
    turns = [re.sub(r"[^ -~] ", "", row) for row in table(result.folder, "history") if "findings" not in row]
    assert turns == [
        "2026-01-05 exact-count violated holds ailing",
        "2026-01-03 exact-count holds violated ailing",
        "2026-01-03 microcode 0x2f 0x30 ailing",
    ]
    assert "2026-01-03 exact-count holds violated ailing" in result.words
    assert len(table(result.folder, "fleet")) == 2
