"""`pmuvet diff` and `pmuvet lab --baseline`."""

import json
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, erratum

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.diff import compare
from pmuvet.report.diff.snapshot import read_report
from pmuvet.report.forms.json_report import run_json, write_json


def machine(tries=EXACT, counters=(0, 1), trigger="1*30", control="0*30", microcode="0x2f"):
    log = Log(microcode=microcode).check("exact").group(notes="judge=intercept")
    for counter in counters:
        log.count(*tries, counter=counter)
    return (erratum(log, trigger, control) if trigger else log).end().bytes()


@pytest.fixture
def kinds(tmp_path):
    def between(*captures):
        sides = []
        for capture in captures:
            write_json(
                map(run_json, [judge(boot, "log") for boot in read_log(capture)]), tmp_path / "report.json"
            )
            sides.append(read_report(tmp_path))
        return {change.kind for change in compare(*sides)}

    return between


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ({}, {}, set()),
        ({}, {"microcode": "0x30"}, {"microcode"}),
        ({}, {"trigger": "0*30"}, {"verdict", "rate"}),
        ({}, {"trigger": "1*12,0*18"}, {"rate"}),
        ({"trigger": "1*15,0*15"}, {"trigger": "1*20,0*10"}, set()),
        ({"trigger": "1*1,0*29"}, {"trigger": "1*3,0*27"}, set()),
        ({}, {"tries": [(10000, 2), (10000, 2), (160000, 2)]}, set()),
        ({"tries": [(10007, 1)] * 3}, {"tries": [(10008, 1)] * 3}, {"count"}),
        ({}, {"tries": [(10000, 33)] * 6}, {"verdict", "finding", "count", "rate"}),
        ({}, {"counters": [0]}, {"coverage"}),
        ({}, {"trigger": None}, {"coverage"}),
    ],
)
def test_what_is_a_change(kinds, before, after, changed):
    assert kinds(machine(**before), machine(**after)) == kinds(machine(**after), machine(**before)) == changed


@pytest.mark.parametrize(("deviation", "changed"), [(0, set()), (24, {"count"})])
def test_a_count_has_moved_only_if_the_judge_says_that_it_deviates(tmp_path, deviation, changed):
    file = tmp_path / "report.json"
    write_json(map(run_json, [judge(boot, "log") for boot in read_log(machine(trigger=None))]), file)
    before, document = read_report(file), json.loads(file.read_text())
    for trial in document["runs"][0]["trials"]:
        for attempt in trial["tries"]:
            attempt.update(observed=trial["expected"] + 24, deviation=deviation, intercept=None)
    file.write_text(json.dumps(document))
    assert {change.kind for change in compare(before, read_report(file))} == changed


def test_a_dead_machine_has_lost_coverage_and_nothing_else(kinds):
    assert kinds(machine(tries=[(10000, 33)] * 3), b"") == {"coverage"}


@pytest.mark.parametrize("cpu", ["haswell", "zen2"])
def test_two_noisy_runs_of_one_chip_show_no_change(boot, pmuvet, cpu):
    runs = [boot(cpu, "--inject", f"noise={seed}", "--inject", "overcount=9").folder for seed in (21, 23)]
    result = pmuvet("diff", *runs)
    assert (result.status, result.words) == (0, "No change (simulated).")


def test_a_mended_erratum_is_the_only_change(boot, pmuvet):
    result = pmuvet(
        "diff", boot("broadwell").folder, boot("broadwell", "--without", "HSD91").folder, "--json"
    )
    changes = json.loads(result.stdout)["changes"]
    assert (result.status, [(each["kind"], each["check"]) for each in changes]) == (
        1,
        [("verdict", "HSD91"), ("rate", "HSD91")],
    )


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1, "runs": [{}]}', '{"format": 2}', "[" * 5000], ids=len
)
def test_what_is_not_a_report_is_refused(pmuvet, tmp_path, text):
    (tmp_path / "report.json").write_text(text)
    result = pmuvet("diff", tmp_path, tmp_path)
    assert result.status == 2 and "report.json" in result.stderr


def test_a_lab_speaks_only_of_changes_by_name(pmuvet, tmp_path):
    def night(order, *options, **captures):
        for name, capture in captures.items():
            (tmp_path / f"{name}.log").write_bytes(capture)
        (tmp_path / "lab.toml").write_text(
            "".join(f'[machines.{name}]\nlog = "{name}.log"\n' for name in order)
        )
        return pmuvet("lab", tmp_path / "lab.toml", *options, output=tmp_path / "out")

    since = ("--baseline", tmp_path / "out")
    assert night("ab", a=machine(), b=machine(tries=[(10007, 1)] * 3)).status == 1
    assert night("ba", *since).status == 0
    updated = night("ab", *since, a=machine(microcode="0x30"))
    assert updated.status == 1 and "0x2f -> 0x30" in updated.words and "violated" not in updated.words
    assert night("ab", *since, b=b"").status == 3


def test_whole_numbers_may_have_a_point(pmuvet, tmp_path):
    original = Path(__file__).with_name("format-1") / "report.json"
    (tmp_path / "report.json").write_text(json.dumps(json.loads(original.read_text(), parse_int=float)))
    assert pmuvet("diff", original, tmp_path).status == 0
