"""`--expect`, in the status and in every form of report."""

import json

import pytest
from host.synthetic import EXACT, erratum
from reports.guests import WRONG, forms, guest, having, judged, lacking, rule

from pmuvet.base.errors import UsageError
from pmuvet.judge.expect_file import SHIPPED, find_expect_file, read_expected
from pmuvet.judge.model import Verdict
from pmuvet.plan.checks import check_names

KNOWN = {"rdpmc": [], "BDM11": ["HSD11"], "my.check": [], "1292": []}


def expecting(log, **expected):
    run = judged(log)
    run.expected = {check: Verdict(verdict) for check, verdict in expected.items()}
    return run


def undecided(log, name):
    return log.check(name).group().trial("", "counter=0 invalid=smi*3")


@pytest.mark.parametrize(
    ("expected", "status"),
    [
        ({}, 1),
        ({"bad": "violated"}, 3),
        ({"vague": "inconclusive"}, 1),
        ({"bad": "violated", "vague": "inconclusive"}, 0),
        ({"bad": "violated", "vague": "inconclusive", "good": "violated", "absent": "violated"}, 0),
        ({"bad": "inconclusive", "vague": "inconclusive"}, 1),
        ({"bad": "holds", "vague": "inconclusive"}, 1),
        ({"bad": "violated", "vague": "violated"}, 3),
    ],
)
def test_only_the_listed_verdict_sets_no_status(expected, status):
    run = expecting(undecided(rule(rule(guest(), "good"), "bad", a=WRONG), "vague"), **expected)
    assert [each.decision.verdict for each in run.checks] == ["holds", "violated", "inconclusive"]
    assert run.findings and run.status == status


def test_a_finding_that_reaches_into_another_check_still_counts():
    def run(**expected):
        log = guest()
        for name in "one", "two":  # Counter 1 is dead.
            log.check(name).group().count(*EXACT).count(*[(0, -2)] * 6, counter=1)
        return expecting(log, **expected)

    some, both = run(one="violated"), run(one="violated", two="violated")
    (finding,) = some.findings
    assert not some.expects(finding) and some.status == 1
    assert both.expects(both.findings[0]) and both.status == 0


def test_neither_a_cut_log_nor_a_requirement_is_excused():
    required = expecting(undecided(guest(), "vague"), vague="inconclusive")
    assert required.status == 0
    required.required = ["vague"]
    cut = expecting(rule(guest(), "bad", a=WRONG), bad="violated")
    cut.boot.problems.append("the log ends early")
    assert required.status == cut.status == 3


@pytest.mark.parametrize(
    ("on_second", "expectations", "status"),
    [(WRONG, ["differs", "met"], 0), (EXACT, ["unexpected_pass"] * 2, 0)],
)
def test_a_pass_on_one_kind_of_core_alone_is_no_news(on_second, expectations, status):
    run = expecting(rule(rule(guest(), "bad").core("small"), "bad", a=on_second), bad="violated")
    assert (list(map(run.expectation, run.checks)), run.status) == (expectations, status)


@pytest.mark.parametrize(
    ("listed", "trigger", "expectation"),
    [
        ("reproduced", "1*30", "met"),
        ("reproduced", "0*30", "unexpected_pass"),
        ("contradicted", "1*30", "unexpected_pass"),
        ("not_reproduced", "1*30", "differs"),
    ],
)
def test_an_erratum_passes_when_it_gets_better(listed, trigger, expectation):
    run = expecting(erratum(rule(guest(), "good"), trigger), E1=listed)
    assert run.expectation(run.checks[1]) == expectation


def test_every_form_tells_an_expected_failure_from_an_unexpected_pass(tmp_path):
    def texts(**expected):
        return forms(expecting(rule(rule(guest(), "good"), "bad", a=WRONG), **expected), tmp_path)

    failing = texts(bad="violated")
    assert lacking(failing, "Expected failure: --expect lists it.") == ["report.json"]
    assert lacking(failing, "the only failures are expected ones, in bad.") == ["lab"]
    assert having(failing, "unexpected pass") == having(failing, "Needs attention") == []
    (run,) = json.loads((tmp_path / "report.json").read_text())["runs"]
    assert [check["expectation"] for check in run["checks"]] == [None, "met"]
    assert (run["expected"], run["findings"][0]["expected"]) == ({"bad": "violated"}, True)

    passing = texts(good="violated", bad="inconclusive")
    assert lacking(passing, "unexpected pass") == having(passing, "Expected failure") == []
    assert lacking(passing, "Not as expected: --expect lists it as inconclusive.") == ["report.json"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_users_save_it(tmp_path, encoding):
    text = '# mine\r\nRDPMC = "violated"\r\nhsd11 = "reproduced"\r\n'
    text += 'my.check = "holds"\r\n1292 = "contradicted"\r\n'
    (tmp_path / "x.toml").write_bytes(text.encode(encoding))
    assert read_expected(tmp_path / "x.toml", KNOWN) == {
        "rdpmc": "violated",
        "BDM11": "reproduced",
        "my.check": "holds",
        "1292": "contradicted",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nrdpcm = "violated"', "x.toml:2: rdpcm: unknown check 'rdpcm'; did you mean 'rdpmc'"),
        ('rdpmc = "violate"', "unknown verdict 'violate'; did you mean 'violated'"),
        ('rdpmc = "fail"', "choose from: holds, violated"),
        ("rdpmc = true", "True is not a string"),
        ("rdpmc = violated", "x.toml: Invalid value"),
        ("[rdpmc]", "is not a string"),
        ('BDM11 = "holds"\nHSD11 = "violated"', "BDM11 is already listed as holds"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "x.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_expected(tmp_path / "x.toml", KNOWN)


@pytest.mark.parametrize("name", ["kvm", "xen"])
def test_a_shipped_file_yields_to_the_users_own(tmp_path, name):
    assert read_expected(find_expect_file(name, tmp_path), check_names([]))
    (tmp_path / name).mkdir()  # Such as the folder of an earlier report.
    assert find_expect_file(name, tmp_path) == SHIPPED[name]
    (tmp_path / name / name).touch()
    assert find_expect_file(name, tmp_path / name) == tmp_path / name / name


def test_report_takes_the_ids_of_the_log(pmuvet, tmp_path):
    (tmp_path / "a.log").write_bytes(rule(guest(), "mine", a=WRONG).end().bytes())
    (tmp_path / "x.toml").write_text('mine = "violated"')

    def report(expect):
        return pmuvet("report", tmp_path / "a.log", "--expect", expect, output=tmp_path / "out")

    assert (report(tmp_path / "x.toml").status, report("xen").status) == (0, 1)
    missing = report(tmp_path / "none.toml")
    assert missing.status == 2 and "none.toml: No such file" in missing.stderr


def test_run_vets_the_file_before_it_boots_and_then_applies_it(emulator, pmuvet, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'events = "instructions"\nkernels = "loop"\ncounters = 0\nexpect = "zero"\nturns = 100\n'
    )
    (tmp_path / "x.toml").write_text('mine = "violated"')
    options = ("run", "--sim=zen4", "--boot=bios", "--expect", tmp_path / "x.toml")
    refused = pmuvet(*options, output=tmp_path / "out")
    assert refused.status == 2 and "unknown check 'mine'" in refused.stderr
    assert not (tmp_path / "out").exists()
    done = pmuvet(*options, "--experiment", tmp_path / "mine.toml", output=tmp_path / "out")
    assert (done.status, done.verdicts) == (0, {"mine": "violated"})
