"""`pmuvet bundle`, and the script that adds a bundle to results/hardware."""

import gzip
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import typer
from host.synthetic import Log, reports, rule_and_erratum

from pmuvet.base.errors import UsageError
from pmuvet.cli.bundle import bundle
from pmuvet.cli.report import report
from pmuvet.log.reader import read_log
from pmuvet.report.folder.files import WRITERS, write_reports
from pmuvet.report.folder.record_files import Records
from pmuvet.run.judging import judge_logs

ROOT = Path(__file__).parents[2]
CHATTER = b"\x1b[2JBoard serial 12345\r\n"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def folder_with(folder, capture, own=slice(None)):
    folder.mkdir(parents=True)
    (folder / "serial.log").write_bytes(capture)
    write_reports(judge_logs([folder / "serial.log"])[own], folder)
    return folder


def judged(capture):
    return [
        (run["status"], len(run["problems"]), [(each["id"], each["verdict"]) for each in run["checks"]])
        for run in reports(capture)
    ]


def test_a_bundle_has_only_records_and_a_report_on_them(pmuvet, tmp_path):
    log = rule_and_erratum()
    (tmp_path / "capture").write_bytes(CHATTER + log.bytes("\r\nchatter\r\n"))
    first = pmuvet("report", tmp_path / "capture", output=tmp_path / "out")
    (tmp_path / "capture").unlink()
    done = pmuvet("bundle", tmp_path / "out", output=tmp_path / "run.zip")
    files = members(tmp_path / "run.zip")
    assert set(files) == {"serial.log", "README.txt", *WRITERS}
    assert files["serial.log"] == log.bytes("\n")
    assert all(word in done.stdout for word in (*files, "make add-result", "simulated"))
    (run,) = json.loads(files["report.json"])["runs"]
    assert all(" trial " in log.lines[trial["line"] - 1] for trial in run["trials"])
    again = pmuvet("report", tmp_path / "run.zip", output=tmp_path / "again")
    assert again.run == run and again.verdicts == first.verdicts


@pytest.mark.parametrize("seed", range(40))
def test_a_copy_of_a_damaged_log_is_judged_alike(seed):
    draw = random.Random(seed)
    capture = bytearray(
        CHATTER + rule_and_erratum().bytes() + CHATTER + rule_and_erratum(boot="000002").bytes()
    )
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(capture))
        capture[at : at + draw.choice([1, 30, 200, 2000])] = draw.choice([b"", b"?", CHATTER])
    copy = Records()
    read_log(bytes(capture), copy.lines)
    assert judged(copy.data) == judged(bytes(capture))
    assert b"12345" not in copy.data


def test_it_has_every_boot_of_the_current_run_and_no_other(tmp_path):
    stale, later = (rule_and_erratum(boot=boot).bytes("\n") for boot in ("00000a", "00000d"))
    hung, resumed = Log(boot="00000b"), rule_and_erratum(boot="00000c", runner="firmware resumes=00000b")
    current = hung.bytes("\n") + resumed.bytes("\n") + later
    out = folder_with(tmp_path / "out", stale + b"#pv cut\n" + current, slice(1, 2))
    folder_with(out / "earlier/1", stale)
    bundle(out, tmp_path / "run.zip")
    assert members(tmp_path / "run.zip")["serial.log"] == current


@pytest.fixture
def lab(tmp_path):
    runs = []
    for name, capture in ("b", rule_and_erratum(hypervisor='""').bytes()), ("a", CHATTER):
        (run,) = judge_logs([folder_with(tmp_path / "lab" / name, capture) / "serial.log"])
        run.name = name
        runs.append(run)
    write_reports(runs, tmp_path / "lab")
    bundle(tmp_path / "lab", tmp_path / "lab.zip")
    return tmp_path / "lab.zip"


def test_a_labs_bundle_keeps_its_machines_and_its_dead_ones(lab, tmp_path):
    with pytest.raises(typer.Exit):
        report([lab], tmp_path / "again")
    for text in members(lab)["report.json"], (tmp_path / "again/report.json").read_text():
        assert [(run["name"], run["status"]) for run in json.loads(text)["runs"]] == [("b", 0), ("a", 3)]


def test_only_an_unchanged_bundle_is_overwritten(lab, tmp_path):
    bundle(tmp_path / "lab/b", lab)
    assert "serial.log" in members(lab)
    with zipfile.ZipFile(lab, "a") as archive:
        archive.writestr("photograph.jpg", "mine")
    for path in lab, tmp_path / "lab/b/serial.log":
        before = path.read_bytes()
        with pytest.raises(UsageError, match="is not a bundle"):
            bundle(tmp_path / "lab", path)
        assert path.read_bytes() == before


def test_a_folder_without_its_runs_records_is_refused(tmp_path):
    with pytest.raises(UsageError, match="never started"):
        bundle(folder_with(tmp_path / "dead", CHATTER), tmp_path / "run.zip")
    out = folder_with(tmp_path / "out", rule_and_erratum().bytes())
    (out / "serial.log").write_bytes(rule_and_erratum(boot="000002").bytes())
    with pytest.raises(UsageError, match="a log that is not there"):
        bundle(out, tmp_path / "run.zip")
    assert not (tmp_path / "run.zip").exists()


@pytest.fixture
def add(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from add_result import add_result

    def call(name, **log):
        (tmp_path / "log").write_bytes(CHATTER + rule_and_erratum(**log).bytes())
        (tmp_path / "run.zip").unlink(missing_ok=True)
        bundle(tmp_path / "log", tmp_path / "run.zip")
        add_result(tmp_path / "run.zip", name, None, tmp_path / "hardware")
        return tmp_path / "hardware" / name

    return call


def test_a_real_run_is_added_once(add):
    kept = add("i7-5775c", hypervisor='""', brand="Core i7")
    assert gzip.decompress((kept / "serial.log.gz").read_bytes()).startswith(b"#pv ")
    assert "reproduced" in (kept / "summary.txt").read_text()
    assert "A run on real hardware.\n\n    Processor:  Core i7" in (kept / "README.md").read_text()
    for name, cause in ("i7-5775c", "exists"), ("../simulated", "bad NAME"):
        with pytest.raises(UsageError, match=cause):
            add(name, hypervisor='""')


def test_a_guest_is_added_as_one_unless_its_chip_is_simulated(add, tmp_path):
    assert "not on the chip" in (add("guest", hypervisor="KVMKVMKVM") / "README.md").read_text()
    for log in {}, {"hypervisor": "KVMKVMKVM", "brand": "Simulated Zen 4"}:
        with pytest.raises(UsageError, match="is simulated"):
            add("other", **log)
    assert [path.name for path in (tmp_path / "hardware").iterdir()] == ["guest"]


def test_of_a_lab_one_machine_is_added(lab, tmp_path):
    command = [sys.executable, ROOT / "scripts/add_result.py", "--into", tmp_path / "hardware", lab, "chip"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2 and "give MACHINE, one of: b, a" in refused.stderr
    subprocess.run([*command, "--machine=b"], check=True)
    assert (tmp_path / "hardware/chip/summary.txt").exists()


def test_another_runs_bundle_is_not_replaced(tmp_path):
    first, second = (
        folder_with(tmp_path / n, rule_and_erratum(boot=n).bytes()) for n in ("000001", "000002")
    )
    for _ in range(2):
        bundle(first, tmp_path / "run.zip")
    before = (tmp_path / "run.zip").read_bytes()
    with pytest.raises(UsageError, match="bundle of another run"):
        bundle(second, tmp_path / "run.zip")
    assert (tmp_path / "run.zip").read_bytes() == before
