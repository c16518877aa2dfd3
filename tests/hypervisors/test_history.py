"""The stored runs, held to the commits that mended KVM."""

import functools
from pathlib import Path

import pytest
from host.synthetic import reports

from pmuvet.image.logs import find_streams

STORED = Path(__file__).parents[2] / "results/hypervisors"
KERNELS = ["kvm-5.10", "kvm-6.1", "kvm-6.12.43", "kvm-6.12", "kvm-7", "kvm-7-mediated"]


@functools.cache
def checks(name):
    (log,) = find_streams(STORED / name)
    (run,) = reports(b"".join(log.chunks))
    return {check["id"]: check for check in run["checks"]}


@pytest.mark.parametrize(
    ("rule", "commit", "verdicts"),
    [
        ("trapping-instructions", "9cd803d496e7", "x....."),
        ("trapping-overflow", None, "..xxx."),
        ("event-select", "e644896f5106", "x....."),
        ("rdpmc", "ecb490770ad4", "xx...."),
        ("global-status", "68e61f6fd656", "  x..."),
        ("host-guest-bits", "f4805dcf2d21", "xxxxx."),
        ("counter-mask", None, ".xxxxx"),
    ],
)
def test_a_fault_shows_until_its_fix(rule, commit, verdicts):
    marks = {"violated": "x", "holds": ".", "not_applicable": " "}
    own = [checks(name)[rule] for name in KERNELS]
    assert "".join(marks[check["verdict"]] for check in own) == verdicts
    fixes = {each["fix"] and each["fix"]["commit"] for check in own for each in check["known_faults"]}
    assert fixes == {commit}


def test_one_rule_tells_a_mended_fault_from_the_one_that_came_with_its_fix():
    faults = [checks(name)["running-write"]["known_faults"] for name in KERNELS]
    fixes = [[each["fix"] and each["fix"]["commit"] for each in own] for own in faults]
    assert fixes == [["75189d1de1b3"], [None], [None], [None], [None], []]


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_every_violation_is_a_known_fault(name):
    violated = [check for check in checks(name).values() if check["verdict"] == "violated"]
    states = {each["state"] for check in violated for each in check["known_faults"]}
    assert states and not states & {"unknown", "regression"}
    assert "inconclusive" not in {check["verdict"] for check in checks(name).values()}
