import io
import json
import re
import time

import pytest
from host.synthetic import EXACT, Log, reports, rule_and_erratum, verdicts
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.log.records import Damaged, scan
from pmuvet.log.resumed import drop_superseded
from pmuvet.report.terminal.details import print_run

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
LINES = [line.encode() for line in rule_and_erratum().lines]
CLEAN = rule_and_erratum().bytes()
INSERTS = [
    *(b"\0", b"\x11", b"\x13", b"\x1b[2J", b"\x1b[01;01H", b"\x1b[=3h", b"\x1b[?25l", b"\x1b(B", b"\x1b7"),
    b"\x1b]0;title\x07",
    b"[-- MARK -- Mon Jan 25 14:46:56 1999]\r\n",
    b"[-- Console up -- Mon Jan  5 14:46:56 1999]\r\n",
    b"-- 0:name -- time-stamp -- Jul/24/13  9:09:56 --\n",
    b"\x1b[0[-- MARK -- Mon Jan 25 14:46:56 1999]\r\n1m",
]
CHATTER = [
    b"",
    b"\xff\xfe caf\xc3\xa9",
    b"#pvl ready build=1 plan=2 ;0123abcd",
    b"[2024-03-05 14:02:11]",
    b"=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2024.07.23 11:52:04 =~=~=~=~=~=~=~=~=~=~=~=",
    b"[SOL Session operational.  Use ~? for help]",
]
STAMPS = [b"", b"[2024-03-05 14:02:11] ", b"[2024-03-05 14:02:11.123] ", b"[Mon Jan 25 14:46:56 1999]"]


def without_lines(capture):
    return re.sub(r'"line": \d+', "", json.dumps(reports(capture)))


def printed(capture):
    console = Console(file=io.StringIO(), width=200)
    for boot in read_log(capture):
        print_run(console, judge(boot, "log"))
    return console.file.getvalue()


@st.composite
def dressed(draw):
    rng = draw(st.randoms(use_true_random=True))
    ending = draw(st.sampled_from([b"\n", b"\r", b"\r\n", b"\r\r\n", b"\r\0\n"]))
    stamp, width = draw(st.sampled_from(STAMPS)), draw(st.sampled_from([80, 4000]))
    rows = []
    for line in LINES:
        for _ in range(rng.choice([1, 1, 2])):
            rows.append(rng.choice(CHATTER))
            for start in range(0, len(line), width):
                row = line[start : start + width]
                cut = rng.randint(0, len(row))
                rows.append(row[:cut] + rng.choice(INSERTS) + row[cut:])
    text = b"".join(stamp + row + ending for row in rows)
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + text + draw(st.sampled_from([b"", b"#pvl rea"]))


@seeded
@given(dressed())
def test_dressing_never_changes_the_report(capture):
    assert without_lines(capture) == without_lines(CLEAN)


@seeded
@given(st.integers(0, len(LINES) - 1), st.integers(0, 200), st.binary(max_size=1))
def test_a_single_corruption_is_incomplete_and_never_a_deviation(index, column, byte):
    line = LINES[index]
    column %= len(line)
    changed = line[:column] + (b"" if byte == line[column : column + 1] else byte) + line[column + 1 :]
    (run,) = reports(b"\r\n".join([*LINES[:index], changed, *LINES[index + 1 :]]))
    assert (run["status"], run["findings"]) == (3, [])
    assert set(verdicts(run).values()) <= {"holds", "reproduced", "inconclusive"}


@seeded
@given(st.lists(st.binary() | st.sampled_from([*LINES, *INSERTS, b"#pv ", b"\r\n"])))
def test_arbitrary_bytes_give_a_report(pieces):
    assert "omplete" in printed(b"".join(pieces))


def test_damage_has_its_true_line_after_marks_and_wraps():
    first = LINES[0][:9] + b"[-- MARK -- Mon Jan 25 14:46:56 1999]\r\n" + LINES[0][9:]
    wrapped = LINES[1][:80] + b"\r\n" + LINES[1][80:]
    items = list(scan(b"\r\n".join([first, wrapped, wrapped.replace(b"61", b"62"), b"x" + wrapped[1:]])))
    assert [item.line for item in items[:2]] == [1, 3]
    assert items[2:] == [Damaged(5), Damaged(7)]


@pytest.mark.parametrize("unit", [b"\r", b"a", b"=", b"\x1b]", b"\x1b[", b"[-- ", b"#pv ", b" *01234567\n"])
def test_monotonous_input_is_read_quickly(unit):
    start = time.process_time()
    read_log(b"#pv 000001 0 " + unit * 100_000)
    assert time.process_time() - start < 5


def resuming(boot, earlier):
    log = Log(boot=boot)
    log.lines.clear()
    return log.add(f"begin format=1 run=tonight resumes={earlier}").end().bytes()


def test_a_chain_of_resumed_boots_leaves_the_last():
    first, rest = Log(boot="00000a").bytes(), resuming("00000b", "00000a") + resuming("00000c", "00000b")
    (run,) = reports(first + rest)
    assert (run["boot"], run["resumes"], run["run_id"], run["status"]) == ("00000c", "00000b", "tonight", 0)
    boots = drop_superseded(read_log(rest) + read_log(CLEAN) + read_log(first))
    assert [boot.id for boot in boots] == ["00000c", "3fa2c1"]


def test_a_trial_that_reset_the_machine_is_named_and_costs_nothing_else():
    log = Log().check("r").group().count(*EXACT, fields="n=1 redone=smi*2,gap")
    capture = log.add("trial g=1 n=2 counter=0 fault=reset").end().bytes()
    (run,) = reports(capture)
    assert (run["status"], [trial["valid"] for trial in run["trials"]]) == (0, [True, False])
    assert [(reset["n"], reset["check"]) for reset in run["resets"]] == [(2, "r")]
    assert "Trial 2 hung or reset the machine (r: instructions" in printed(capture)
    assert "2 because of SMIs, 1 because of TSC gaps" in printed(capture)


def test_a_log_that_stops_names_the_trial():
    (run,) = reports(Log().check("r").group().count(*EXACT, fields="n=7").bytes())
    assert run["stopped_in"] == 8
    assert "in trial 8 (r)" in run["problems"][0]["text"]


def test_microcode_updates_are_reported():
    capture = Log().add("microcode cpu=1 before=0x1 after=0x2 result=applied").end().bytes()
    assert reports(capture)[0]["microcode"] == [
        {"cpu": 1, "before": "0x1", "after": "0x2", "result": "applied"}
    ]
    assert "applied on 1 of 1 threads (0x1 to 0x2)" in printed(capture)
