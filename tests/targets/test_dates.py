"""On a one-way link, only its date tells a replayed boot from a new one."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from host.synthetic import Log

from pmuvet.run.judging import judge_logs
from pmuvet.run.session import run_session
from pmuvet.targets import collect
from pmuvet.targets.link import Connection
from pmuvet.targets.stale import Identity


def hours_from_now(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%S}"


def dated(date, boot="aaaaaa"):
    log = Log(boot=boot, hypervisor=f'"" date={date}').check("exact").group()
    return log.count(*[(10000, 0)] * 3).end()


@pytest.fixture
def session(tmp_path, monkeypatch):
    """A line comes every 10 seconds, by a clock of the test's own."""
    now = [0]
    monkeypatch.setattr(collect, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def call(lines, first=600):
        def read(timeout):
            now[0] += 10
            return f"{next(lines, '')}\n".encode()

        link = SimpleNamespace(read=read, write=None)
        target = SimpleNamespace(virtual=False, start=lambda plan: nullcontext(Connection(link)))
        log = tmp_path / "serial.log"
        done = run_session(target, "plan id=3\n", log, collect.Timeouts(first, 30), any_plan=True)
        return done.own(judge_logs([log])), judge_logs([log])

    return call


@pytest.mark.parametrize(
    ("hours", "is_stale"),
    [(0, False), (-12.5, False), (14.5, False), (-24, True), (-17520, True), (24, True)],
)
def test_only_a_time_zone_excuses_a_date(hours, is_stale):
    machine = {"date": hours_from_now(hours)}
    assert bool(Identity("", "1").why_misdated({}, machine)) == is_stale
    assert not Identity("", "1").why_misdated({"run": "this one"}, machine)


def test_a_day_that_does_not_exist_is_a_wrong_clock():
    assert "--wrong-clock" in Identity("", "1").why_misdated({}, {"date": "2165-25-45T00:00:00"})


def test_the_boot_after_a_replay_is_the_run(session):
    (run,), _ = session(iter(dated("2020-01-01T00:00:00").lines + dated(hours_from_now(-8), "bbbbbb").lines))
    assert (run.boot.id, run.complete) == ("bbbbbb", True)


def test_a_misdated_boot_is_saved_whole_though_it_outlasts_the_wait(session):
    (run,), (saved,) = session(iter(dated("2009-01-01T00:00:00").lines), first=25)
    assert (run.boot.id, run.status) == (None, 3)
    assert saved.complete


def test_a_misdated_machine_that_boots_over_and_over_is_given_up(session):
    boots = (line for n in range(99) for line in dated("2009-01-01T00:00:00", f"{n:06x}").lines)
    _, saved = session(boots, first=100)
    assert len(saved) == 2


def test_an_old_log_is_stale_unless_the_clock_is_said_to_be_wrong(pmuvet, tmp_path):
    (tmp_path / "old.log").write_bytes(dated(hours_from_now(-17520)).bytes())
    command = ["run", "--only=exact-count", "--any-plan", "--exec", f"cat {tmp_path}/old.log"]
    result = pmuvet(*command, output=tmp_path / "a")
    assert (result.status, result.verdicts) == (3, {})
    assert "is stale: it is dated" in result.stderr
    assert pmuvet(*command, "--wrong-clock", output=tmp_path / "b").verdicts == {"exact": "holds"}
