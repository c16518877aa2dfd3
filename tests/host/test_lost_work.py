"""No command damages earlier work, and no failure of the host passes for a finding."""

import errno
import gzip
import os
import pty
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, rule_and_erratum

from pmuvet.base.errors import WriteFailed
from pmuvet.cli import app
from pmuvet.report.folder import files, parts
from pmuvet.report.folder.takeover import locked_folder
from pmuvet.run.judging import judge_logs

COMMAND = [sys.executable, "-m", "pmuvet"]
QUICK = ["--only", "exact-count", "--any-plan"]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def limited(limit, most, *arguments):
    def set_limit():
        resource.setrlimit(limit, (most, most))

    # Under a limit on the size of files, Python would leave its compiled modules cut short.
    command = [sys.executable, "-B", "-m", "pmuvet", *arguments]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=set_limit)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "clean.log").write_bytes(rule_and_erratum().bytes())
    return tmp_path / "clean.log"


@pytest.fixture
def used(tmp_path, log):
    """The folder of a finished run."""
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "serial.log").write_bytes(log.read_bytes())
    files.write_reports(judge_logs([log]), folder)
    return folder


def test_runs_that_never_start_leave_the_earlier_one_and_the_next_moves_it_aside(pmuvet, tmp_path, used):
    before = contents(used)
    assert pmuvet("run", *QUICK, "--serial", tmp_path / "ttyUBS0", output=used).status == 2
    assert contents(used) == before
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = f"socket://127.0.0.1:{closed.getsockname()[1]}"
        for target in ["--serial", port], ["--exec", "echo No bootable device"]:
            result = pmuvet("run", *QUICK, *target, output=used)
            assert result.status == 3 and str(used / "not-started") in result.stderr
            assert before.items() <= contents(used).items()
    assert b"No bootable device" in (used / "not-started/serial.log").read_bytes()
    assert "never started" in (used / "not-started/report.json").read_text()

    (tmp_path / "next.log").write_bytes(rule_and_erratum(boot="000002").bytes())
    result = pmuvet("run", *QUICK, "--exec", f"cat {tmp_path}/next.log", output=used)
    assert (result.run["boot"], result.run["log"]) == ("000002", "serial.log")
    assert result.log.read_bytes() == (tmp_path / "next.log").read_bytes()
    assert sorted(os.listdir(used)) == sorted([*before, "earlier"])
    assert b"No bootable device" in (used / "earlier/2/serial.log").read_bytes()
    assert f"Kept the earlier run in {used}/earlier/3\n" in result.stderr
    assert contents(used / "earlier/3") == before
    for folder, boot in (used, "000002"), (used / "earlier/3", "3fa2c1"):
        assert pmuvet("report", folder, output=tmp_path / boot).run["boot"] == boot


def test_a_run_that_dies_keeps_the_earlier_one_with_its_findings(pmuvet, tmp_path, used):
    (used / "findings").mkdir()
    for name in "edited.toml", "edited.txt", "given.toml", "mine.toml":
        (used / "findings" / name).write_text('events = "instructions"\nkernels = "loop"')
    (used / "report.json").write_text(
        '["findings/edited.toml", "findings/edited.txt", "findings/given.toml"]'
    )
    (used / "serial.log.gz").write_bytes(gzip.compress(Log().bytes()))
    before = contents(used)
    (tmp_path / "dies.log").write_bytes(Log(boot="000002").bytes())
    given = ["--experiment", used / "findings/given.toml"]
    assert pmuvet("run", *QUICK, *given, "--exec", f"cat {tmp_path}/dies.log", output=used).status == 3
    assert sorted(os.listdir(used / "findings")) == ["given.toml", "mine.toml"]
    del before["findings/given.toml"], before["findings/mine.toml"]
    assert contents(used / "earlier/1") == before


@pytest.mark.parametrize("whose", ["a run's", "the user's"])
def test_junk_displaces_nothing(pmuvet, tmp_path, used, whose):
    if whose == "the user's":
        for name in os.listdir(used):
            (used / name).write_text(f"my {name}")
    before = contents(used)
    (tmp_path / "junk.txt").write_text("login:")
    for command in ["report", tmp_path / "junk.txt"], ["run", *QUICK, "--exec", "true"]:
        result = pmuvet(*command, output=used)
        assert result.status == 3 and f"its files are in {used}/not-started\n" in result.stderr
        assert before.items() <= contents(used).items()


def test_a_report_on_another_log_takes_the_old_log_aside_with_its_report(pmuvet, used, log):
    assert pmuvet("report", used, output=used).status == 0
    before = contents(used)
    assert pmuvet("report", used, output=used).stderr == "" and contents(used) == before
    assert pmuvet("report", log, output=used).status == 0
    assert contents(used / "earlier/2").items() <= before.items() and not (used / "serial.log").exists()
    assert sorted(os.listdir(used / "earlier/2")) == sorted(["serial.log", *files.WRITERS])


def test_a_report_leaves_a_capture_that_is_not_its_own(pmuvet, used, log):
    assert pmuvet("report", log, "--require", "E1", output=used).status == 0
    assert (used / "serial.log").exists() and (used / "earlier/1/report.html").exists()


def test_a_failed_run_replaces_a_failed_run(pmuvet, tmp_path):
    for status in 7, 8:
        result = pmuvet("run", *QUICK, "--exec", f"exit {status}", output=tmp_path)
        assert f"status {status}" in result.run["problems"][-1]["text"]


def test_a_busy_folder_is_refused_but_its_capture_can_be_judged(pmuvet, tmp_path, used, log):
    (tmp_path / "lab.toml").write_text(f'[machines.m]\nlog = "{log}"\n')
    before = contents(used)
    with locked_folder(used):
        for command in (
            ["run", *QUICK, "--exec", f"cat {log}"],
            ["report", log],
            ["lab", tmp_path / "lab.toml"],
        ):
            result = pmuvet(*command, output=used)
            assert result.status == 2 and "another pmuvet is writing" in result.stderr
        assert contents(used) == before
        assert pmuvet("report", used, output=used).run["complete"]


def test_a_hang_up_powers_off_and_reports(tmp_path, used):
    (tmp_path / "part.log").write_bytes(Log(boot="000002").check("r").group().bytes())
    off = f"touch {tmp_path}/going; sleep 1; touch {tmp_path}/off"
    arguments = ["run", *QUICK, "--exec", f"cat {tmp_path}/part.log; sleep 100", "--power-off", off]
    ours, theirs = pty.openpty()
    # Under nohup the command would inherit an ignored SIGHUP.
    command = ["env", "--default-signal=HUP", *COMMAND, *arguments, "-o", used]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.close(ours)
        wait_for(lambda: b"000002" in (used / "serial.log").read_bytes())
        assert not (used / "junit.xml").exists()
        process.send_signal(signal.SIGHUP)
        wait_for((tmp_path / "going").exists)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 3 and (tmp_path / "off").exists()
    assert "interrupted" in (used / "report.json").read_text()


def test_a_new_finding_replaces_neither_the_users_file_nor_an_input(monkeypatch, used, log):
    names = ["findings/given.toml", "findings/mine.toml"]
    (used / "findings").mkdir()
    for name in names:
        (used / name).write_text("edited")
    monkeypatch.setattr(parts, "finding_files", lambda runs: dict.fromkeys(names, "new"))
    files.write_reports(judge_logs([log]), used, [used / names[0]])
    assert contents(used / "findings") == {"given.toml": b"edited", "mine.toml": b"new"}
    assert contents(used / "earlier/1/findings") == {"mine.toml": b"edited"}


@pytest.mark.parametrize("name", files.WRITERS)
def test_a_report_appears_whole_or_not_at_all(monkeypatch, tmp_path, used, name):
    def fill(runs, path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(used)
    monkeypatch.setitem(files.WRITERS, name, fill)
    with pytest.raises(WriteFailed) as failure:
        files.write_reports(judge_logs([tmp_path / "clean.log"] * 2), used)
    assert (failure.value.filename, contents(used)) == (str(used / name), before)


def test_a_disk_that_fills_is_named_and_the_verdicts_are_printed(used, log):
    before = contents(used)
    done = limited(resource.RLIMIT_FSIZE, 2000, "report", log, "-o", used)
    assert (done.returncode, done.stderr) == (3, f"pmuvet: {used}/report.html: File too large\n")
    assert "E1" in done.stdout and contents(used) == before


def test_a_capture_that_cannot_be_saved_still_powers_off(tmp_path, log):
    target = ["--exec", f"cat {log}; sleep 100", "--power-off", f"sleep 0.3; touch {tmp_path}/off"]
    done = limited(resource.RLIMIT_FSIZE, 500, "run", *QUICK, *target, "-o", tmp_path / "out")
    assert done.returncode == 3 and "serial.log cannot be written: File too large" in done.stderr
    assert (tmp_path / "off").exists() and os.listdir(tmp_path / "out") == ["serial.log"]


def test_a_small_log_needs_little_address_space(tmp_path, log):
    assert limited(resource.RLIMIT_AS, 400_000 << 10, "report", log, "-o", tmp_path / "out").returncode == 0


@pytest.mark.parametrize("error", ["MemoryError", "ImportError", "KeyError", "OSError(5, 'I/O error')"])
def test_a_failure_of_the_host_is_never_a_finding(error):
    script = f"from pmuvet.base import exit_status\ndef f(): raise {error}\nexit_status.run_and_exit(f)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert done.returncode == 3 and done.stderr


def test_a_file_that_ends_early_is_no_finding(monkeypatch, log, used):
    def fail(runs, path):
        raise EOFError

    monkeypatch.setitem(files.WRITERS, "junit.xml", fail)
    with pytest.raises(RuntimeError):
        app(["report", str(log), "-o", str(used)])


@pytest.mark.parametrize(("ended", "status"), [(True, 0), (False, 3)])
def test_a_reader_that_leaves_does_not_change_the_status(tmp_path, log, ended, status):
    if not ended:
        log.write_bytes(Log().bytes())
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "report", log, "-o", tmp_path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_output_that_cannot_be_written_is_named():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "list", "cpus", "--json"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (3, b"pmuvet: standard output: No space left on device\n")


@pytest.mark.parametrize(
    ("names", "status"), [("MINE", 0), ("mine, Also", 0), ("mine,skipped", 3), ("bdd53", 3), ("nothing", 2)]
)
def test_require_on_a_report(pmuvet, tmp_path, log, names, status):
    made = Log().check("mine", notes="aliases=also").group().count(*EXACT).check("skipped", fields="skip=cpu")
    log.write_bytes(made.end().bytes())
    result = pmuvet("report", log, "--require", names, output=tmp_path / "out")
    assert result.status == status
    assert ("unknown check 'nothing'" in result.stderr) == (status == 2)


@pytest.mark.parametrize(("name", "status"), [("Exact-Count", 0), ("bdd53", 3), ("nothing", 2)])
def test_require_on_a_run(pmuvet, tmp_path, log, name, status):
    log.write_bytes(Log().check("exact-count").group().count(*EXACT).end().bytes())
    result = pmuvet("run", *QUICK, "--exec", f"cat {log}", "--require", name, output=tmp_path / "out")
    assert result.status == status
    assert ("BDM55, which this run's plan leaves out" in result.stderr) == (status == 3)


@pytest.mark.parametrize(("name", "status"), [("EXACT", 0), ("bdd53", 3)])
def test_require_on_a_lab(pmuvet, tmp_path, log, name, status):
    (tmp_path / "lab.toml").write_text(f'[machines.m]\nlog = "{log}"\n')
    assert pmuvet("lab", tmp_path / "lab.toml", "--require", name, output=tmp_path / "out").status == status
