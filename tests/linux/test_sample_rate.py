"""Sampling under Debian's Linux, which ticks 250 times a second, keeps to perf_event_max_sample_rate."""

import re

import pytest
from linux.runner import boot_runner
from stick import Booted

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.targets.guest import GuestSettings

pytestmark = pytest.mark.usefixtures("emulator")

SAMPLE = "group measure=sample ring=3 kernel=ten-thousand repeats=2"
INSTRUCTIONS = f"{SAMPLE} event=0x100c0 counts=instructions"


def boot(folder, *groups, **settings):
    """Gives the records, and the rate that the runner left behind."""
    plan = "\n".join(["plan format=1", "check id=rate", *groups, ""])
    log = boot_runner(folder, "broadwell", plan, GuestSettings(**settings)).log
    serial = log.read_bytes()
    return Booted(log, serial), int(re.search(rb"The sample rate is now (\d+)", serial)[1])


def test_windows_are_sized_from_a_low_rate(tmp_path):
    booted, rate = boot(
        tmp_path,
        f"{INSTRUCTIONS} period=1000,5000 -- name=known",
        f"{SAMPLE} event=0x1003c period=1000 -- name=cycles",
        f"{INSTRUCTIONS} period=100 histogram=1",
        sample_rate=1000,
    )
    shortened, whole = booted.trials("known")
    assert (shortened["turns"], shortened["obs"], whole["obs"]) == ("347", "3", "2") and "turns" not in whole
    (cycles,) = booted.trials("cycles")
    assert int(cycles["turns"]) < 1000 and 0 < int(cycles["obs"]) <= 3
    assert booted.of("group")[2]["skip"] == "sample-rate"
    (note,) = booted.of("note")
    assert "sysctl kernel.perf_event_max_sample_rate=10250" in note["text"]
    (check,) = judge(*read_log(booted.serial), "log").checks
    assert (check.decision.verdict, rate, booted.of("machine")[0]["sample_rate"]) == ("holds", 1000, "1000")


def test_a_user_stops_short_of_lowering_it(tmp_path):
    """These settings allow a handler 1 microsecond, and timed from outside the simulator's take longer."""
    booted, rate = boot(tmp_path, f"{INSTRUCTIONS} period=500", sample_rate=100000, cpu_percent=10)
    assert [group["skip"] for group in booted.of("group")] == ["sample-rate"]
    (note,) = booted.of("note")
    assert "above 1000 ns Linux lowers" in note["text"] and rate == 100000


def test_root_goes_on_and_puts_it_back(tmp_path):
    """The handler's 2,000 instructions each take a tick of the host's TSC, so 200 ns is too little anywhere.

    Linux averages over about 128 interrupts, so there have to be more than that.
    """
    group = f"{INSTRUCTIONS} period=500".replace("repeats=2", "repeats=10")
    booted, rate = boot(tmp_path, group, sample_rate=100000, cpu_percent=2, root=True)
    (note,) = booted.of("note")
    assert re.search(r"lowered \S+ from 100000 to \d+ .* puts it back", note["text"]) and rate == 100000
    assert [trial["dev"] for trial in booted.of("trial")] == ["0"]


def test_a_change_that_cannot_be_undone_is_reported_and_ends_the_sampling(tmp_path):
    """With 10 ns allowed, timing the first interrupt is already too much."""
    booted, rate = boot(tmp_path, f"{INSTRUCTIONS} period=500", sample_rate=1000000, cpu_percent=1)
    text = booted.of("note")[0]["text"]
    assert f"from 1000000 to {rate} " in text and "rate=1000000` puts it back" in text
    assert not booted.of("trial")
