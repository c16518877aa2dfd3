"""report.ktap and junit.xml, which a CI system reads."""

import re
from xml.etree import ElementTree

import pytest
from host.synthetic import Log
from reports.guests import WRONG, guest, judged, rule

from pmuvet.base.fields import format_fields
from pmuvet.judge.model import Verdict
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.forms.cases import suite_of
from pmuvet.report.forms.junit import write_junit
from pmuvet.report.forms.ktap import write_ktap


def of_every_kind():
    log = rule(rule(rule(rule(guest(host="kvm"), "good"), "bad", a=WRONG), "known", a=WRONG), "mended")
    log.check("vague").group().trial("", "counter=0 invalid=smi*3")
    run = judged(log.check("foreign", fields="skip=cpu"))
    run.expected = dict.fromkeys(("known", "mended"), Verdict.VIOLATED)
    return run


def parse_ktap(lines):
    """By the letter of ktap.rst: each test as (result, name, directive, subtests)."""
    assert lines[0] == "KTAP version 1"
    plan, *rest = (line for line in lines[1:] if not line.startswith("# "))
    tests, nested = [], []
    for line in rest:
        if line.startswith("  "):
            nested.append(line[2:])
            continue
        result, number, name, directive = re.fullmatch(
            r"(ok|not ok) (\d+) ([^#]+?)(?: # (SKIP|XFAIL|ERROR)?[^#]*)?", line
        ).groups()
        tests.append((result, name, directive, parse_ktap(nested) if nested else []))
        assert int(number) == len(tests)
        nested = []
    assert plan == f"1..{len(tests)}" and not nested
    return tests


@pytest.fixture
def ktap(tmp_path):
    def write(*runs):
        write_ktap(list(map(suite_of, runs)), tmp_path / "report.ktap")
        return parse_ktap((tmp_path / "report.ktap").read_text().splitlines())

    return write


@pytest.fixture
def junit(tmp_path):
    def write(*runs):
        write_junit(list(map(suite_of, runs)), tmp_path / "junit.xml")
        return ElementTree.parse(tmp_path / "junit.xml").getroot()

    return write


def test_ktap_has_each_check_within_its_run(ktap):
    mixed, clean, idle = ktap(
        of_every_kind(), judged(rule(Log(), "good")), judged(Log().check("foreign", fields="skip=cpu"))
    )
    assert [each[:3] for each in (*mixed[3], mixed, clean, idle)] == [
        ("ok", "good", None),
        ("not ok", "bad", None),
        ("ok", "known", "XFAIL"),
        ("ok", "mended", None),
        ("not ok", "vague", "ERROR"),
        ("ok", "foreign", "SKIP"),
        ("ok", "the run is complete", None),
        ("not ok", "every deviation is explained", None),
        ("not ok", "pmuvet.zen4.kvm", None),
        ("ok", "pmuvet.test", None),
        ("ok", "pmuvet.test.2", "SKIP"),
    ]


def test_a_log_cut_at_any_line_is_no_pass(ktap, junit):
    lines = rule(rule(guest(), "one"), "two").end().bytes().splitlines(keepends=True)
    for length in range(len(lines) + 1):
        run = judge(*read_log(b"".join(lines[:length])), "log")
        run.expected = dict.fromkeys(("one", "two"), Verdict.INCONCLUSIVE)
        ((result, _, _, subtests),) = ktap(run)
        passed = result == "ok", all(each[0] == "ok" for each in subtests), junit(run).get("errors") == "0"
        assert set(passed) == {length == len(lines)}


def test_a_required_check_that_is_skipped_is_an_error(ktap):
    run = judged(Log().check("foreign", fields="skip=cpu"))
    run.required = ["foreign"]
    assert ktap(run)[0][3][0][:3] == ("not ok", "foreign", "ERROR")


@pytest.mark.parametrize("text", ["x # SKIP", "x\nok 9 y\n1..0", "x\r  ok 9 y\u2028ok 9", "Subtest: x"])
def test_text_forges_no_line_of_ktap(ktap, tmp_path, text):
    quoted = format_fields({"x": text}).removeprefix("x=")
    log = guest(brand=text, host=text, host_version=text).add(f"note text={quoted}")
    log.check(quoted).group(notes=f"label={quoted}").count(*WRONG)
    run = judged(log.check("other", fields="skip=smt", notes=f"applies={quoted}"), text)
    ((result, _, directive, subtests),) = ktap(run)
    assert (result, directive, len(subtests)) == ("not ok", None, 4)
    assert (subtests[0][0], subtests[0][2]) == ("not ok", None)
    assert len(re.findall(r"(?m)^\s*# Subtest", (tmp_path / "report.ktap").read_text())) == 1


def test_junit_counts_an_expected_failure_as_skipped(junit):
    root = junit(of_every_kind())
    results = {case.get("name"): (case[0].tag, case[0].get("type")) for case in root.iter("testcase")}
    assert [results[name] for name in ("bad", "known", "mended", "vague", "foreign")] == [
        ("failure", None),
        ("skipped", "xfail"),
        ("system-out", None),
        ("error", None),
        ("skipped", None),
    ]
    # junit-10.xsd allows `skipped` on a suite, and not on the root.
    assert root.attrib == {"name": "pmuvet", "tests": "8", "failures": "2", "errors": "1"}
    assert root[0].get("skipped") == "2"


def test_junits_names_outlast_a_new_folder_and_a_new_kernel(junit):
    def names(*runs):
        return [(suite.get("name"), suite.find("testcase").get("classname")) for suite in junit(*runs)]

    monday, tuesday = (
        judged(rule(guest(host="kvm", host_version=v), "a"), f"{v}/log") for v in ("6.1", "7.0")
    )
    assert names(monday) == names(tuesday) == [("pmuvet.zen4.kvm (simulated)", "pmuvet.zen4.kvm")]
    assert len(set(names(monday, tuesday))) == 2
    monday.name = "rack-1"
    assert names(monday) == [("pmuvet.rack-1 (simulated)", "pmuvet.rack-1")]
