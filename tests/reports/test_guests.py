"""A guest's reports name its hypervisor, and that hypervisor's known faults."""

import json
from importlib.resources import files

import jsonschema
import pytest
from host.synthetic import EXACT
from reports.guests import WRONG, forms, guest, having, judged, lacking, rule

from pmuvet.base.errors import UsageError
from pmuvet.judge.hypervisors import faults
from pmuvet.plan.checks import shipped_checks
from pmuvet.report.words.known_faults import known_faults
from pmuvet.report.words.repeat import repeat_command

ROWS = """
[[fault]]
hypervisor = "kvm"
check = "mended"
description = "It drops counts"
effect = "fewer"
since = "5.4"
fix = { commit = "0123456789ab", subject = "KVM: Keep counts", release = "6.18", backports = ["6.12.54"] }

[[fault]]
hypervisor = "kvm"
vendor = "amd"
check = "open"
groups = ["a"]
description = "It ignores a bit"

[[fault]]
hypervisor = "kvm"
check = "open"
groups = ["a", "b"]
description = "It was wrong long ago"
fix = { commit = "ba9876543210", subject = "KVM: Be right", release = "4.1" }

[[fault]]
hypervisor = "kvm"
check = "optional"
description = "It needs the mediated PMU"
fix = { commit = "aaaaaaaaaaaa", subject = "KVM: Mediate", release = "7.2", argument = "kvm_amd.mediated=1" }
"""


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "SHIPPED", tmp_path / "faults.toml")
    faults.SHIPPED.write_text(ROWS)


def report(folder):
    document = json.loads((folder / "report.json").read_text())
    jsonschema.validate(document, json.loads((files("pmuvet") / "report/report.schema.json").read_text()))
    return document["runs"][0]


@pytest.mark.parametrize(
    ("log", "source", "name", "words"),
    [
        (guest(host="kvm", host_version="6.12.122"), "simulated", "kvm", "KVM 6.12.122 on a simulated chip"),
        (guest("XenVMMXenVMM", host="xen"), "simulated", "xen", "Xen of unknown version on a simulated chip"),
        (guest(brand="AMD EPYC"), "virtual", "kvm", "under KVM of unknown version"),
        (guest("", brand="AMD EPYC", host="kvm", host_version="6.1"), "virtual", "kvm", "under KVM 6.1"),
        (guest("NewVisor", brand="AMD EPYC"), "virtual", "NewVisor", "under NewVisor of unknown version"),
    ],
)
def test_every_form_names_the_hypervisor(tmp_path, log, source, name, words):
    texts = forms(judged(rule(log, "plain")), tmp_path)
    assert lacking(texts, words) == []
    assert (report(tmp_path)["source"], report(tmp_path)["hypervisor"]["name"]) == (source, name)
    assert texts["summary.txt"].startswith(source.upper())
    assert bool(having(texts, "simulated chip")) == (source == "simulated")


@pytest.mark.parametrize(
    ("signature", "brand", "source"),
    [("pmuvet-sim", "Zen", "simulated"), ("", "Simulated Zen", "simulated"), ("", "AMD EPYC", "hardware")],
)
def test_a_bare_chip_has_no_hypervisor_and_none_of_its_faults(rows, tmp_path, signature, brand, source):
    texts = forms(judged(rule(guest(signature, brand), "mended", a=WRONG)), tmp_path)
    assert (report(tmp_path)["source"], report(tmp_path)["hypervisor"]) == (source, None)
    assert having(texts, "known fault") == having(texts, "KVM") == []


def test_a_stored_guests_log_is_repeated_in_a_guest():
    command = repeat_command(judged(rule(guest(host="kvm", host_args="a=1 b"), "rdpmc")))
    assert "--sim zen4 --smt on --hypervisor kvm --linux-arg 'a=1 b' --only rdpmc" in command


@pytest.mark.parametrize(
    ("check", "machine", "states"),
    [
        *(
            ("mended", {"host_version": version}, [state])
            for state, versions in {
                "fix_known": [
                    "5.4.0-rc1",
                    "6.1.200",
                    "6.12.9",
                    "6.12.53",
                    "6.13.60",
                    "6.18.0-rc2",
                    "",
                    "next",
                ],
                "regression": ["6.12.54", "6.12.122+deb13", "6.18", "6.19.0-rc1", "10.0.1"],
                "unknown": ["5.3.18"],
            }.items()
            for version in versions
        ),
        ("mended", {"host": "xen", "signature": "XenVMMXenVMM"}, ["unknown"]),
        ("other", {}, ["unknown"]),
        ("open", {"host_version": "6.1"}, ["no_fix"]),
        ("open", {"host_version": "6.1", "vendor": "GenuineIntel"}, ["regression"]),
        ("open", {"host_version": "4.0"}, ["no_fix", "fix_known"]),
        ("optional", {"host_version": "7.1", "host_args": "kvm_amd.mediated=1"}, ["fix_known"]),
        ("optional", {"host_version": "7.2"}, ["needs_argument"]),
        ("optional", {"host_version": "7.2", "host_args": "quiet kvm-amd.mediated=Y"}, ["regression"]),
        (
            "optional",
            {"host_version": "7.2", "host_args": "kvm_amd.mediated=1 kvm_amd.mediated=0"},
            ["needs_argument"],
        ),
    ],
)
def test_a_violation_is_set_against_the_version(rows, check, machine, states):
    run = judged(rule(guest(**{"host": "kvm"} | machine), check, a=WRONG, b=EXACT))
    assert [each["state"] for each in known_faults(run, run.checks[0])] == states
    assert (run.checks[0].decision.verdict, run.status) == ("violated", 1)


def test_an_overcount_is_no_relapse_of_a_fault_that_loses_counts(rows):
    run = judged(rule(guest(host="kvm", host_version="7.0"), "mended", a=WRONG, b=[(11000, 1)] * 6))
    assert [(each["state"], each["groups"]) for each in known_faults(run, run.checks[0])] == [
        ("regression", ["a"]),
        ("unknown", ["b"]),
    ]


def test_every_form_says_what_is_known(rows, tmp_path):
    log = rule(guest(host="kvm", host_version="6.1.9"), "mended", a=WRONG)
    texts = forms(judged(rule(rule(log, "open", a=WRONG, b=WRONG, c=WRONG), "optional")), tmp_path)
    for words in (
        "This matches a known fault of KVM: It drops counts.",
        'Fixed in 6.18 (and 6.12.54) by commit 0123456789ab ("KVM: Keep counts").',
        "The deviation in 'a' matches a known fault of KVM: It ignores a bit. No fix is known.",
        "KVM 6.1.9 should have that fix, so this may be a regression.",
        "The deviation in 'c' is not a known fault of KVM.",
    ):
        assert lacking(texts, words) == [], words
    assert having(texts, "mediated") == []  # That rule holds.
    assert [each["groups"] for each in report(tmp_path)["checks"][1]["known_faults"]] == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("since", "snice", "unknown key 'snice'"),
        ('"6.12.54"', '"v6.12"', "'v6.12' is not a release"),
        ("0123456789ab", "0123", "not a hash"),
        ('"amd"', '"AMD"', "did you mean 'amd'"),
    ],
)
def test_a_bad_row_is_refused(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(ROWS.replace(old, new))
    with pytest.raises(UsageError, match=message):
        faults.load_faults(tmp_path / "bad.toml")


def test_each_shipped_row_names_a_rule_and_its_groups():
    rules = {check.id: check for check in shipped_checks() if check.kind == "rule"}
    for row in faults.load_faults(faults.SHIPPED):
        tables = rules[row.check].file.tables("trials")
        names = {name for table in tables for name in table.strings("name") or table.strings("events")}
        assert set(row.groups) <= names, row


@pytest.mark.parametrize(("groups", "is_known"), [({"a": WRONG}, True), ({"a": WRONG, "c": WRONG}, False)])
def test_what_matches_a_known_fault_is_not_called_unexplained(rows, tmp_path, groups, is_known):
    texts = forms(judged(rule(guest(host="kvm", host_version="6.1"), "open", **groups)), tmp_path)
    unexplained = having(texts, "No erratum explains") + having(texts, "deviations that no erratum explains")
    assert bool(unexplained) != is_known
    assert ("each deviation matches a known fault of KVM" in texts["glance"]) == is_known
    assert "A known fault of KVM matches" in texts["summary.txt"]
    assert report(tmp_path)["status"] == 1
