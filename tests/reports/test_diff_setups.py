"""`pmuvet diff` of runs that are set up differently: a host and its guest, or SMT on and off."""

import json

import pytest
from host.synthetic import EXACT
from reports.guests import WRONG, guest, judged, rule

from pmuvet.report.diff import compare
from pmuvet.report.diff.snapshot import read_report
from pmuvet.report.forms.json_report import run_json, write_json


@pytest.fixture
def changes(tmp_path):
    def between(*logs):
        sides = []
        for log in logs:
            write_json(map(run_json, [judged(log)]), tmp_path / "report.json")
            sides.append(read_report(tmp_path))
        return [(change.kind, change.check, change.text) for change in compare(*sides)]

    return between


def with_trials(log, *points, tries=EXACT):
    log.check("count").group()
    for counter, fields in points:
        log.count(*tries, counter=counter, fields=fields)
    return log


def test_a_guest_differs_from_its_host_only_where_the_hypervisor_shows(pmuvet, tmp_path):
    logs = {
        "host": rule(rule(guest("pmuvet-sim"), "same"), "mine", a=EXACT * 2),
        "guest": rule(
            rule(guest(host="kvm", host_version="6.1.9", host_args="a=1"), "same"), "mine", a=WRONG
        ),
    }
    for name, log in logs.items():
        write_json(map(run_json, [judged(log)]), tmp_path / f"{name}.json")
    files = tmp_path / "host.json", tmp_path / "guest.json"
    changes = json.loads(pmuvet("diff", *files, "--json").stdout)["changes"]
    assert [each["text"] for each in changes if each["kind"] in ("machine", "verdict", "coverage")] == [
        "hypervisor: none -> KVM 6.1.9 a=1",
        "holds -> violated. This is not a known fault of KVM.",
    ]
    assert {each["hypervisor"] for each in changes} == {"KVM 6.1.9 on a simulated chip"}
    assert "serial.log (KVM 6.1.9 on a simulated chip)" in pmuvet("diff", *files).words
    assert pmuvet("diff", files[1], files[1]).words == "No change (KVM 6.1.9 on a simulated chip)."


def test_a_report_without_the_hypervisor_object_pairs_with_one_that_has_it(tmp_path):
    write_json(map(run_json, [judged(rule(guest(brand="EPYC"), "same"))]), tmp_path / "new.json")
    document = json.loads((tmp_path / "new.json").read_text())
    del document["runs"][0]["hypervisor"]
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert compare(read_report(tmp_path / "old.json"), read_report(tmp_path / "new.json")) == []


ON = [(0, "sibling=halt"), (0, "sibling=spin"), (0, "thread=1 sibling=halt"), (1, "sibling=halt")]
OFF = [(0, "sibling=none"), (1, "sibling=none")]


def test_trials_pair_between_smt_on_and_off(changes):
    def against(*points, **options):
        return changes(with_trials(guest(), *ON), with_trials(guest(smt="off"), *points, **options))

    assert against(*OFF) == [("machine", None, "SMT: on -> off")]
    assert against(OFF[0])[1:] == [("coverage", "count", "1 valid trials are no longer there")]
    assert len(changes(with_trials(guest(), ON[1]), with_trials(guest(smt="off"), OFF[0]))) == 1
    moved = [text for kind, _, text in against(*OFF, tries=WRONG) if kind == "count"]
    assert len(moved) == 1 and moved[0].endswith("10000 -> 9000 (expected 10000) in 2 trials")


def test_a_counter_that_the_guest_lacks_is_named_once(changes):
    def machine(signature, *counters):
        log = guest(signature, general=",".join(map(str, counters)))
        return with_trials(log, *((counter, "") for counter in counters))

    assert [text for *_, text in changes(machine("pmuvet-sim", 0, 1, 2), machine("XenVMMXenVMM", 0, 1))] == [
        "hypervisor: none -> Xen of unknown version",
        "counters: 0,1,2 -> 0,1",
    ]
    # On one and the same machine, what the counter's loss costs is news.
    assert changes(machine("pmuvet-sim", 0, 1, 2), machine("pmuvet-sim", 0, 1))[-1][0] == "coverage"


def test_a_limit_that_is_no_longer_needed_is_a_change(boot, pmuvet):
    needed, mended = (boot("broadwell", "--only=bdw-limit-period", *more) for more in ([], ["--without=all"]))
    assert "the limit: still needed -> no evidence" in pmuvet("diff", needed.folder, mended.folder).words
    assert pmuvet("diff", needed.folder, needed.folder).status == 0
