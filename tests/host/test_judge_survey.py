"""The classes and tests of a survey that the simulator cannot show, on made-up logs."""

import pytest
from host.synthetic import EXACT, Log

from pmuvet.judge.model import Context
from pmuvet.judge.passes import run_passes
from pmuvet.judge.pipeline import judge
from pmuvet.judge.survey import cells as scan_cells
from pmuvet.judge.survey import formula
from pmuvet.log.reader import read_log
from pmuvet.report.forms.json_report import run_json
from pmuvet.report.forms.spreadsheet import run_csv

KERNELS = {
    "loop": "instructions:2,branches:1",
    "mixed": "instructions:13,branches:6,loads:5,stores:3",
    "loads": "instructions:6,branches:1,loads:4",
    "stores": "instructions:5,branches:1,stores:3",
    "taken": "instructions:6,branches:5,mispredicts:0..0.1",
    "random": "instructions:7,branches:3,mispredicts:0.3..1.2",
    "nops": "instructions:9,branches:1",
    "faults": "instructions:2,branches:1,faults:1",
}
TESTS = ("alone", "busy", "paired", "mirrored", "ring3-kernel", "ring3-both")
INSTRUCTIONS = "2000,13000,6000,5000,6000,7000,9000,2000"
BRANCHES = "1000,6000,1000,1000,5000,3000,1000,1000"


def survey_log(*records, log=None, control=None):
    log = (log or Log()).check("survey", "survey")
    declared = ";".join(f"turns:1000,{counts}" for counts in KERNELS.values())
    log.add(f"scan b=1 s=1 of={len(records)} kernels={','.join(KERNELS)} -- test=library declared={declared}")
    for number, test in enumerate(TESTS, 2):
        log.add(f"scan b=1 s={number} of={len(records)} kernels=mixed each=event -- test={test}")
    for record in records:
        log.add(f"event b=1 {record}")
    if control:
        log.add("scan b=2 s=1 of=2 kernels=loop each=counter ring=3 -- test=control")
        log.add(f"event b=2 event=0x100c0 counter=0 s1={control} -- name=instructions control=1")
    return log


def surveyed(*records, **options):
    return survey_log(*records, **options).judged()


def event(cells, notes="", tests=(), fields="", **options):
    more = " ".join(f"s{number}={cell}" for number, cell in enumerate(tests, 2))
    (found,) = surveyed(f"event=0x100c4 n=1 {fields} s1={cells} {more} -- name=E {notes}", **options)[
        "events"
    ]
    return found


@pytest.mark.parametrize(
    ("cells", "notes", "category", "formula"),
    [
        (BRANCHES, "quantity=branches", "exact", None),
        (BRANCHES.replace("6000", "6000+0+1"), "quantity=branches", "varies", None),
        (BRANCHES.replace("6000", "6001+3+1"), "quantity=branches", "miscounts", None),
        (BRANCHES.replace("6000", "6000?"), "quantity=branches", "exact", None),
        (BRANCHES.replace("6000", "6001?"), "quantity=branches", "inconclusive", None),
        (BRANCHES.replace("6000", "x"), "quantity=branches", "inconclusive", None),
        (BRANCHES.replace("6000", "x"), "", "inconclusive", None),
        (BRANCHES.replace("6000", "!6"), "quantity=branches", "exact", None),
        (BRANCHES.replace("1000", "1000+0+1"), "quantity=branches", "miscounts", None),
        (INSTRUCTIONS.replace(",", "/2,"), "quantity=instructions", "exact", None),
        (INSTRUCTIONS.replace(",", "/42,"), "quantity=instructions", "miscounts", None),
        (BRANCHES.replace(",", "/42,"), "quantity=branches", "exact", None),
        (BRANCHES[:-4] + "2000", "quantity=branches", "follows_interrupts", None),
        (BRANCHES[:-4] + "0", "quantity=branches", "miscounts", None),
        ("0,0,0,0,0,0,0,0", "quantity=branches", "miscounts", None),
        ("0,0,0,0,0,0,0,0", "quantity=fp_512_single", "silent", None),
        ("0,0,0,0,0,0,0,0", "", "silent", None),
        ("0,11000,4000,6000,0,0,0,0", "", "repeatable", "loads + 2 x stores"),
        ("1000,7000,5000,4000,1000,4000,8000,1000", "", "repeatable", "instructions - branches"),
        ("1013,7000,5000,4000,1000,4000,8000,1000", "", "repeatable", None),
        (BRANCHES[:-4] + "3000", "", "follows_interrupts", "branches + 2 x faults"),
        ("0,40-3+9,0,0,0,0,0,0", "", "varies", None),
        ("x,x,x,!6,.,x,x,x", "", "inconclusive", None),
        ("!6,!6,.,!6,.,.,.,.", "", "refused", None),
        ("0,0,0,0,-2+5+1,510-20+9,0,0", "quantity=mispredicts", "varies", None),
    ],
)
def test_classes(cells, notes, category, formula):
    found = event(cells, notes)
    assert (found["class"], found["formula"]) == (category, formula)


@pytest.mark.parametrize(
    ("cells", "notes", "results"),
    [
        (("6000", "6000", "6000", "6000", "0", "6000"), "", {"sibling": "holds", "rings": "holds"}),
        (("6000", "6000", "6000", "9000", "0", "6000"), "", {"sibling": "fails", "rings": "holds"}),
        (("6000", "7000", "7000", "7000", "0", "6001"), "", {"sibling": "differs", "rings": "holds"}),
        (
            ("6000", "6007", ".", ".", "0", "6001"),
            "quantity=branches",
            {"sibling": "fails", "rings": "fails"},
        ),
        (("6000", "9000+900-700", "9000+900-700", "9000", "0+9+1", "1"), "", {}),
        (("6000", "6000", "6000", "6000", "6000", "6000"), "", {"sibling": "holds", "rings": "differs"}),
    ],
)
def test_tests_that_need_no_model(cells, notes, results):
    found = event(BRANCHES, notes, cells)
    assert {test["name"]: test["result"] for test in found["tests"]} == results
    assert found["replay"] is False


@pytest.mark.parametrize(("on_loads", "result"), [(4000, "holds"), (3000, "differs")])
def test_a_union_is_compared_with_its_parts_where_they_cannot_overlap(on_loads, result):
    """On `mixed` both parts count, and may count the same instruction. A mask may also be a number."""
    run = surveyed(
        "event=0x101d0 s1=0,5000,4000,0,0,0,0,0 -- name=M.LOADS mask=0x1",
        "event=0x102d0 s1=0,3000,0,3000,0,0,0,0 -- name=M.STORES mask=0x2",
        f"event=0x103d0 s1=0,7000,{on_loads},3000,0,0,0,0 -- name=M.ANY mask=0x3",
    )
    assert ([test["result"] for test in run["events"][0]["tests"]], run["status"]) == ([result], 0)


@pytest.mark.parametrize("record", ["s1=1,2 -- name=E", "s1=a,b,c,d,e,f,g,h -- name=E", f"s1={BRANCHES}"])
def test_a_bad_record_decides_nothing(record):
    run = surveyed(f"event=0x100c4 {record}")
    assert (run["status"], run["checks"][0]["verdict"]) == (3, "inconclusive")


def test_a_bug_in_the_judge_is_not_blamed_on_the_log(monkeypatch):
    monkeypatch.setattr(formula, "fit", lambda readings: {}["bug"])
    with pytest.raises(KeyError, match="bug"):
        event(BRANCHES)


@pytest.mark.parametrize(
    ("cells", "outside"),
    [("0,0,0,0,0,500,0,0", []), ("0,0,0,0,0,10,0,0", ["random"]), ("0,0,0,0,500,500,0,0", ["taken"])],
)
def test_a_band_is_shown_and_convicts_nobody(cells, outside):
    run = surveyed(f"event=0x100c5 s1={cells} -- name=E quantity=mispredicts")
    (found,) = run["events"]
    assert ([miss["kernel"] for miss in found["out"]], found["class"], run["status"]) == (
        outside,
        "repeatable",
        0,
    )


def test_lost_kernels_are_named_with_the_cause():
    run = surveyed("event=0xc2 invalid=smi*21 s1=1000,x,x,x,x,x,x,x -- name=E quantity=branches")
    assert run["status"] == 3
    assert (
        "7 of 8 (mixed, loads, stores, taken, random, nops and 1 more): SMIs came"
        in run["checks"][0]["reason"]
    )


def test_variation_is_told_in_any_class():
    found = event(BRANCHES.replace("6000", "5874+126+126")[:-4] + "2000", "quantity=branches")
    assert (found["class"], found["spread"]) == ("follows_interrupts", 0.126)
    assert "Its tries differ on 1 of 8 kernels; most on mixed" in found["evidence"]


@pytest.mark.parametrize(("driver", "category"), [("netburst", "varies"), ("intel", "miscounts")])
def test_only_netburst_may_vary_at_enabling(driver, category):
    cells = BRANCHES.replace("6000", "6001+2+1")
    assert event(cells, "quantity=branches", log=Log(driver))["class"] == category


@pytest.mark.parametrize(
    ("smi", "fields", "cell", "category"),
    [
        ("gaps", "blind=900", "6500/-500", "inconclusive"),
        ("gaps", "redone=gap*2", "6500+130-90", "inconclusive"),
        ("gaps", "blind=900", "7000/0", "miscounts"),
        ("gaps", "", "6500/-500", "miscounts"),
        ("counter", "blind=900", "6500/-500", "miscounts"),
    ],
)
def test_an_smi_that_could_pass_unseen_convicts_nobody(smi, fields, cell, category):
    """In `6500/-500` the short window is exact, and only the long one is high."""
    found = event(BRANCHES.replace("6000", cell), "quantity=branches", fields=fields, log=Log("amd", smi=smi))
    assert found["class"] == category


@pytest.mark.parametrize(
    ("control", "category", "status"), [("0:10000,1:10000", "silent", 0), ("0:10000,1:0", "inconclusive", 1)]
)
def test_an_event_is_silent_only_on_a_counter_that_counts(control, category, status):
    run = surveyed("event=0x100aa counter=1 s1=0,0,0,0,0,0,0,0 -- name=E", control=control)
    assert ([each["class"] for each in run["events"]], run["status"]) == ([category], status)
    assert ("Counter 1 never counts." in run["checks"][0]["reason"]) == bool(status)


@pytest.mark.parametrize(
    ("name", "cell", "category"),
    [
        ("skylake", "4001+2+1", "varies"),
        ("skylake", "4001", "miscounts"),
        ("skylake", "4101+2+1", "miscounts"),
        ("core2", "4001+2+1", "miscounts"),
    ],
)
def test_loads_may_vary_a_little_where_real_chips_were_seen_to(name, cell, category):
    assert event(f"0,5000,{cell},0,0,0,0,0", "quantity=loads", log=Log().core(name))["class"] == category


@pytest.mark.parametrize(("name", "verdict"), [("skylake", "holds"), ("core2", "violated")])
def test_a_rule_makes_the_same_allowance(name, verdict):
    log = Log().core(name).check("exact").group("counts=loads").count((10001, 0), (10003, 0), (10002, 0))
    run = log.judged()
    assert (run["checks"][0]["verdict"], bool(run["findings"])) == (verdict, verdict == "violated")
    assert ("loads vary" in run["checks"][0]["reason"]) == (verdict == "holds")


@pytest.mark.parametrize(
    ("name", "code", "dead"),
    [("broadwell", "0x100c0", []), ("broadwell", "0x300c0", [5]), ("skylake", "0x100c0", [5])],
)
def test_broadwells_upper_counters_are_not_taken_for_dead(name, code, dead):
    log = Log().core(name).check("every-cpu").group(f"event={code} counts=instructions ring=3", trials=2)
    run = log.count(*EXACT).trial("0/0*3", "counter=5 exp=10000 base=2").judged()
    assert [each["value"] for each in run["findings"] if each["kind"] == "dead-counter"] == dead
    assert ("BDD116" in run["checks"][0]["reason"], run["status"]) == (not dead, len(dead))


def test_an_event_of_unknown_meaning_shows_that_its_counter_counts():
    """Though its cells are only read, and the positive control failed."""
    run = surveyed(f"event=0x100c4 n=1 counter=0 s1={BRANCHES} -- name=E", control="0:0")
    assert (run["events"][0]["class"], run["status"]) == ("repeatable", 0)


MIXED = (
    f"event=0x100c4 n=1 counter=0 s1={BRANCHES} s2=6000 s3=6000 s4=6001+0+1 -- name=KNOWN quantity=branches",
    "event=0x100a1 n=2 counter=1 s1=7-2+2,0,-3+1+1,!6,.,9?,x,40 s2=7+1+0 s3=90 invalid=smi*5 -- name=NOISY",
    "event=0x100a2 n=3 counter=1 s1=0,0,0,0,0,0,0,0 s2=0 s3=0 s4=0 s5=0 s6=0 s7=0 -- name=SILENT",
    "event=0x100a3 n=4 counter=1 s1=0,0,0,0,0,0,0,0 s2=0 s3=0 s4=0 s5=0 s6=0 s7=0 -- name=SILENT_TOO",
    f"event=0x100a4 n=5 counter=2 s1={BRANCHES} s2=6000 s3=9000 s4=9000 s5=18000 -- name=STEADY",
)


def test_a_cell_that_is_only_read_gives_what_its_trial_would(monkeypatch):
    (boot,) = read_log(survey_log(*MIXED).end().bytes())

    def reported():
        run = judge(boot, "log")
        return "".join(run_json(run)), sorted("".join(run_csv(run)).splitlines())

    assert any(scan_cells.only_read(boot.cores[0].checks[0].scans.events[1]))
    short_cut = reported()
    monkeypatch.setattr(scan_cells, "_tries_if_only_read", lambda *_: None)
    assert reported() == short_cut
    assert [sum(f'"{name}"' in row for row in short_cut[1]) for name in ("SILENT", "SILENT_TOO")] == [14, 14]


@pytest.mark.parametrize("in_guest", [False, True])
@pytest.mark.parametrize(
    ("driver", "name"), [("intel", "haswell"), ("amd", "zen4"), ("netburst", "prescott")]
)
def test_no_pass_changes_the_trials_that_skip_the_passes(driver, name, in_guest):
    (boot,) = read_log(survey_log(*MIXED, log=Log(driver, name=name, smi="gaps")).end().bytes())
    (core,) = boot.cores
    passed = scan_cells.cell_trials(core.checks[0], core)
    others = [each for _, own in scan_cells.trials_by_event(core.checks[0], core, []) for each in own]
    assert any(each.deviating for each in others)
    context = Context(core, in_guest, 1)
    after = run_passes([*passed, *others], context)
    assert after[len(passed) :] == others
    assert [each.tries for each in after[: len(passed)]] == [
        each.tries for each in run_passes(passed, context)
    ]
