"""Sessions with a pretended stick, which follows docs/formats.md."""

import re
import zlib
from contextlib import nullcontext
from urllib.parse import unquote_plus

import pytest

from pmuvet.run.judging import judge_logs
from pmuvet.run.session import run_session
from pmuvet.targets.collect import Timeouts
from pmuvet.targets.link import Connection, LinkClosed
from pmuvet.targets.messages import Message
from pmuvet.targets.power import PowerCommand, PowerFailed
from pmuvet.targets.sender import Sender

PLAN = "plan format=1 id=3\n" + 'check title="50% + #1; ~."\n' * 100


def crc(text):
    return f"{zlib.crc32(text.encode()):08x}"


def records(boot, begin="id=3", ended=True):
    lines = [f"begin format=1 {begin}", "core name=test driver=intel", "check id=exact -- kind=rule"]
    lines += ["group g=1 trials=1", "trial g=1 n=1 exp=1 tries=1/2"]
    lines += ["done id=exact records=2", "end status=complete"] * ended
    texts = [f"#pv {boot} {number} {line}" for number, line in enumerate(lines)]
    return "".join(f"{text} *{crc(text)}\r\n" for text in texts).encode()


def message(text):
    return f"#pvl {text} ;{crc('#pvl ' + text)}\r\n".encode()


class Stick:
    virtual = True

    def __init__(self, *output, own="other", hangs=0, reboots=False, **power):
        self.output, self.own, self.hangs, self.reboots, self.power = list(output), own, hangs, reboots, power
        self.held, self.starts = "", []

    def start(self, plan):
        return nullcontext(Connection(self, **self.power))

    def boot(self, pump=None):
        self.held = ""
        self.output += [message(f"ready build=1 plan={crc(self.own)}")] * 2
        return self

    def read(self, timeout):
        item = self.output.pop(0) if self.output else b""
        if isinstance(item, BaseException):
            raise item
        return item

    def write(self, data):
        text, word, rest, checksum = re.fullmatch(r"\r(#pvl (\w+) (.*)) ;(\w+)\r", data.decode()).groups()
        assert checksum == crc(text) and len(data) <= 4000
        fields = dict(field.split("=", 1) for field in rest.split())
        if word == "data":
            self.held += unquote_plus(fields["text"]) * (int(fields["at"]) == len(self.held))
            self.output.append(message(f"have bytes={len(self.held)}"))
            return
        assert fields["plan"] in (crc(self.held), crc(self.own))
        self.starts.append(fields)
        ended = len(self.starts) > self.hangs
        begin = f"id=3 plan={fields['plan']} run={fields['run']}"
        self.output.append(records(f"{len(self.starts):06x}", begin, ended))
        if self.reboots and not ended:
            self.boot()


@pytest.fixture
def session(tmp_path):
    def call(stick, **options):
        warnings = []
        log = tmp_path / "serial.log"
        log.unlink(missing_ok=True)
        done = run_session(stick, PLAN, log, Timeouts(1, 0.3), warn=warnings.append, **options)
        return done.stopped, done.own(judge_logs([log])), "\n".join(warnings)

    return call


@pytest.mark.parametrize(("own", "sent"), [("other", PLAN), (PLAN, "")], ids=["other", "same"])
def test_the_plan_is_sent_unless_the_stick_has_it(session, own, sent):
    sticks = [Stick(own=own).boot() for _ in range(2)]
    assert [session(stick)[0] for stick in sticks] == [None, None]
    assert sticks[0].held == sent
    assert sticks[0].starts[0]["run"] != sticks[1].starts[0]["run"]


def test_lost_chunks_are_repeated_and_then_halved():
    sent, now = [], [0]
    sender = Sender(b"a" * 5000, sent.append, 115200, lambda: now[0])
    sender.hear(Message("ready", {"plan": "0"}), {})
    for now[0] in range(10, 1000, 10):
        sender.tick()
    sizes = [len(re.search(rb"text=(a+)", data)[1]) for data in sent]
    assert sizes[:5] == [1024, 1024, 512, 512, 256]
    assert len(sizes) == 31


@pytest.mark.parametrize(
    ("old", "why"),
    [
        (records("aaaaaa").split(b"\n", 1)[1], "begin record was not seen"),
        (records("aaaaaa", "id=4"), "own plan is 4, not 3"),
        (records("aaaaaa", "id=3 run=yesterday"), "belongs to run yesterday"),
    ],
    ids=["headless", "plan", "run"],
)
def test_a_stale_boot_never_passes_and_never_ends_the_wait(session, old, why):
    stopped, (run,), warnings = session(Stick(old))
    assert "never started" in stopped and why in warnings
    assert (run.status, run.checks) == (3, [])
    stopped, (run,), _ = session(Stick(old).boot())
    assert (stopped, run.boot.id) == (None, "000001")


def test_a_log_replayed_before_power_on_is_stale(session):
    stopped, _, warnings = session(Stick(records("aaaaaa"), power_on=lambda pump: None))
    assert "never started" in stopped and "before power-on" in warnings


def test_any_plan_takes_another_plan_with_a_warning(session):
    stopped, (run,), warnings = session(Stick(records("aaaaaa", "id=4")), any_plan=True)
    assert (stopped, run.boot.id) == (None, "aaaaaa")
    assert "own plan is 4" in warnings


@pytest.mark.parametrize("reboots", [False, True])
def test_a_lost_trial_is_skipped_in_the_next_boot(session, reboots):
    stick = Stick(hangs=1, reboots=reboots, reset=lambda pump: stick.boot())
    stopped, _, warnings = session(stick.boot())
    assert stopped is None and "in trial 2 (exact)" in warnings
    assert stick.starts[1] == stick.starts[0] | {"skip": "2", "resumes": "000001"}


def test_resets_are_bounded(session):
    stick = Stick(hangs=99, reboots=True)
    assert "giving up after 8 resets" in session(stick.boot())[0]
    assert len(stick.starts) == 9


@pytest.mark.parametrize(
    ("event", "why"), [(KeyboardInterrupt(), "interrupted"), (LinkClosed("gone"), "cut short")]
)
def test_what_came_is_reported_and_the_power_goes_off(session, tmp_path, event, why):
    off = PowerCommand("--power-off", f"touch {tmp_path}/off")
    stopped, (run,), _ = session(Stick(records("aaaaaa", ended=False), event, power_off=off))
    assert f"{why} in trial 2" in stopped
    assert (run.status, len(run.checks)) == (3, 1)
    assert (tmp_path / "off").exists()


def test_a_failed_or_endless_power_command_is_named(session):
    stopped, _, warnings = session(Stick(power_on=PowerCommand("--power-on", "echo no BMC; exit 7")))
    assert stopped == "the --power-on command failed with status 7"
    assert warnings == "the --power-on command said: no BMC"
    with pytest.raises(PowerFailed, match="--reset command did not end"):
        PowerCommand("--reset", "sleep 60", 0.1)(lambda: None)


def test_a_mark_inside_the_first_and_last_records_loses_neither(session):
    mark = b"[-- MARK -- Mon Jan 25 14:46:56 1999]\r\n"
    capture = (
        records("aaaaaa").replace(b"format=", b"for" + mark + b"mat=").replace(b"status=", mark + b"status=")
    )
    stopped, (run,), _ = session(Stick(capture))
    assert (stopped, run.complete) == (None, True)
