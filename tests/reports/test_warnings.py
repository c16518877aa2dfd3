"""Lost coverage reaches every form of report."""

import csv
import html
import json
import re
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import pytest
from host.synthetic import EXACT, Log
from reports.guests import print_as_lab
from rich.console import Console

from pmuvet.judge.model import Verdict
from pmuvet.judge.pipeline import judge
from pmuvet.lab.result import Result
from pmuvet.log.reader import read_log
from pmuvet.report.diff import compare
from pmuvet.report.diff.snapshot import read_report
from pmuvet.report.folder.files import write_reports
from pmuvet.report.terminal.details import print_run
from pmuvet.report.terminal.fleet_tables import print_fleet
from pmuvet.report.words.fleet import outline
from pmuvet.report.words.warnings import Kind

SCHEMA = json.loads((files("pmuvet") / "report/report.schema.json").read_text())


def sound(tries="0*30", fields="seen=30", started=2):
    log = Log()
    del log.lines[1:]
    log.add(f"machine vendor=GenuineIntel family=6 model=61 hypervisor=pmuvet-sim cpus=2 started={started}")
    log.add("core name=test smt=on driver=intel smi=counter -- label=Test")
    log.check("pmi").group("measure=overflow period=7").trial(tries, f"exp=1 wrapped=30 {fields}")
    return log.check("exact").group().count(*EXACT)


CASES = {
    "unmet": (sound, "BDM55 is required, and reached no verdict", "1 unmet requirement"),
    "processor": (lambda: sound(started=1), "1 of 2 processors did not start", "1 unstarted processor"),
    "hang": (lambda: sound().trial("", "n=9 counter=1 fault=reset"), "Trial 9 hung or reset", "1 hang"),
    "unexpected_pass": (sound, "exact: unexpected pass. Its verdict is holds", "1 unexpected pass"),
    "exception": (lambda: sound().trial("", "counter=1 fault=6:0x10"), "early: #UD", "1 aborted trial"),
    "storm": (lambda: sound("0/0/0/1*30"), "interrupt storm in 30 tries, at period 7", "30 interrupt storms"),
    "late": (
        lambda: sound(fields="seen=30 late=30 over=900..950 late_ns=4000"),
        "30 of 30 interrupts came late, after the window had closed. By then 900..950 events had passed "
        "since the overflow. The latest came 4000 ns after the window.",
        "30 late interrupts",
    ),
    "invalid": (
        lambda: sound().trial("", "counter=1 invalid=smi*29,nmi"),
        "29 because of SMIs (smi), 1 because of foreign NMIs (nmi). No try is valid in 1 of its 2 trials",
        "30 invalid tries",
    ),
    "skipped": (
        lambda: sound().check("precise", fields="skip=pebs"),
        "Skipped: precise. It needs PEBS",
        "1 skipped check",
    ),
    "partial": (
        lambda: sound().group("skip=smt", trials=0),
        "exact: 1 of its 2 groups did not run. It needs SMT",
        "1 partly run check",
    ),
    "readings": (
        lambda: sound().check("zero").group().trial("8/8*3", "exp=0"),
        "the short/long windows read 8/8",
        "1 nonzero reading",
    ),
    "redone": (
        lambda: sound(fields="seen=30 redone=gap*4"),
        "4 because of TSC gaps such as SMIs leave",
        "4 repeated tries",
    ),
}


def judged(log, required=()):
    (boot,) = read_log(log.end().bytes())
    run = judge(boot, "log")
    run.name, run.required = "m", list(required)
    return run


def forms(run, folder):
    """The words of each."""
    folder.mkdir(exist_ok=True)
    write_reports([run], folder)
    document = json.loads((folder / "report.json").read_text())
    jsonschema.validate(document, SCHEMA)
    texts = {name: (folder / name).read_text() for name in ("summary.txt", "trials.csv", "report.json")}
    texts["junit.xml"] = " ".join(ElementTree.parse(folder / "junit.xml").getroot().itertext())
    texts["report.html"] = html.unescape(re.sub("<[^>]*>", "", (folder / "report.html").read_text()))
    texts["pytest"] = " ".join(Result(folder, document["runs"][0]).notes)
    for name, show, what in (
        ("terminal", print_run, run),
        ("lab", print_as_lab, run),
        ("fleet", print_fleet, [outline(run)]),
    ):
        console = Console(width=300)
        with console.capture() as capture:
            show(console, what)
        texts[name] = capture.get()
    return {name: " ".join(text.split()) for name, text in texts.items()}


def case(kind):
    run = judged(CASES[kind][0](), ["BDM55"] * (kind == "unmet"))
    if kind == "unexpected_pass":
        run.expected = {"exact": Verdict.VIOLATED}
    return run


def test_the_schema_and_these_cases_have_every_kind():
    assert list(CASES) == list(Kind) == SCHEMA["$defs"]["warning"]["properties"]["kind"]["enum"]


@pytest.mark.parametrize("kind", CASES)
def test_every_form_gives_the_warning(tmp_path, kind):
    _, sentence, brief = CASES[kind]
    texts = forms(case(kind), tmp_path)
    assert {name for name, text in texts.items() if sentence not in text} <= {"trials.csv", "fleet"}
    assert {name for name, text in texts.items() if brief not in text} <= {"lab"}


def test_a_sound_run_has_none(tmp_path):
    run = judged(sound().check("foreign", fields="skip=cpu"), ["exact"])
    assert [name for name, text in forms(run, tmp_path).items() if "Warning" in text] == []
    assert run.status == 0


@pytest.mark.parametrize(
    "kind", [kind for kind in CASES if kind not in ("readings", "redone", "unexpected_pass")]
)
def test_diff_lists_a_warning_that_comes_or_goes(tmp_path, kind):
    forms(judged(sound()), tmp_path / "sound")
    forms(case(kind), tmp_path / "other")
    before, after = (read_report(tmp_path / name) for name in ("sound", "other"))
    for word, changes in ("new: ", compare(before, after)), ("gone: ", compare(after, before)):
        assert any(each.text.startswith(word) and CASES[kind][1] in each.text for each in changes)
    assert compare(after, after) == []


@pytest.mark.parametrize("fields", ["late=1", "invalid=smi", "redone=smi*90"])
def test_diff_leaves_out_what_comes_by_chance(tmp_path, fields):
    forms(judged(sound()), tmp_path / "a")
    forms(judged(sound(fields=f"seen=30 {fields}")), tmp_path / "b")
    assert compare(read_report(tmp_path / "a"), read_report(tmp_path / "b")) == []


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (
            "storm",
            {
                "storms": "30",
                "result": "an interrupt storm came where 1 interrupt was expected, in all 30 tries",
            },
        ),
        ("late", {"late": "30", "late_events": "900..950", "late_ns": "4000"}),
        ("invalid", {"invalid": "smi*29 nmi*1"}),
        ("hang", {"result": "hung or reset the machine"}),
        ("readings", {"observed": "0", "readings": "8 and 8"}),
    ],
)
def test_the_trials_own_row_says_it(tmp_path, kind, cells):
    forms(case(kind), tmp_path)
    rows = csv.DictReader((tmp_path / "trials.csv").read_text().splitlines())
    assert sum(cells.items() <= row.items() for row in rows) == 1


@pytest.mark.parametrize(("required", "status"), [([], 0), (["BDM55"], 3)])
def test_a_run_that_judged_nothing_does_not_read_as_clean(tmp_path, required, status):
    run = judged(Log().check("BDM55", "erratum", "skip=cpu"), required)
    texts = forms(run, tmp_path)
    words = "no verdict on the required BDM55" if required else "Nothing was judged"
    assert {name for name, text in texts.items() if words not in text} <= {"trials.csv", "fleet"}
    assert [name for name, text in texts.items() if "no deviation" in text] == []
    assert run.status == status
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("errors"), suite.get("skipped")) == (("2", "0") if required else ("0", "1"))


def test_a_findings_look_alikes_are_data_too(tmp_path):
    run = judged(sound().count(*[(10007, 1)] * 30, counter=1))
    (finding,) = run.findings
    finding.resembles[:], finding.interference[:] = ["BDM11", "BDM55"], ["smi"]
    forms(run, tmp_path)
    (entry,) = json.loads((tmp_path / "report.json").read_text())["runs"][0]["findings"]
    assert (entry["resembles"], entry["interference"]) == (["BDM11", "BDM55"], ["smi"])
    rows = csv.DictReader((tmp_path / "trials.csv").read_text().splitlines())
    assert [(row["resembles"], row["interference"]) for row in rows if row["finding"]] == [
        ("BDM11 BDM55", "smi")
    ]


def test_an_outlier_stands_apart_from_the_deviation_that_recurs(tmp_path):
    drifting = [(200_001_620, 0)] * 4
    log = Log().check("long").group("counts=instructions")
    run = judged(log.count(*drifting, (3_200_025_872, 0), expected=200_000_000))
    texts = forms(run, tmp_path)
    for name in "terminal", "report.html", "trials.csv":
        for observed in "200,001,620", "3,200,025,872":
            assert f"{observed} instructions were counted" in texts[name]
    assert "expected, in 4 of 5 tries; sporadically, 3,200,025,872" in texts["trials.csv"]
    (trial,) = json.loads((tmp_path / "report.json").read_text())["runs"][0]["trials"]
    assert [each["recurs"] for each in trial["tries"]] == [True, False]


@pytest.mark.parametrize(
    ("core", "trial", "smi"),
    [("counter", "", "no"), ("event", "", "no"), ("event", "smi=gaps", "unknown"), ("gaps", "", "unknown")],
)
def test_only_a_count_of_smis_vouches_for_a_trial(core, trial, smi):
    run = Log(smi=core).check("exact").group().count(*EXACT, fields=trial).judged()
    assert run["trials"][0]["smi"] == smi
