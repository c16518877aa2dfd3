"""The classes and tests of a survey that the simulator cannot show, on made-up logs."""

import pytest
from host.synthetic import Log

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
BRANCHES = "1000,6000,1000,1000,5000,3000,1000,1000"


def surveyed(*records):
    log = Log().check("survey", "survey")
    declared = ";".join(f"turns:1000,{counts}" for counts in KERNELS.values())
    log.add(f"scan b=1 s=1 of={len(records)} kernels={','.join(KERNELS)} -- test=library declared={declared}")
    for number, test in enumerate(TESTS, 2):
        log.add(f"scan b=1 s={number} of={len(records)} kernels=mixed each=event -- test={test}")
    for record in records:
        log.add(f"event b=1 {record}")
    return log.judged()


def event(cells, notes="", tests=()):
    more = " ".join(f"s{number}={cell}" for number, cell in enumerate(tests, 2))
    (found,) = surveyed(f"event=0x100c4 n=1 s1={cells} {more} -- name=E {notes}")["events"]
    return found


@pytest.mark.parametrize(
    ("cells", "notes", "category", "formula"),
    [
        (BRANCHES, "quantity=branches", "exact", None),
        (BRANCHES.replace("6000", "6000+0+1"), "quantity=branches", "varies", None),
        (BRANCHES.replace("6000", "6001+3+1"), "quantity=branches", "miscounts", None),
        (BRANCHES.replace("6000", "6001?"), "quantity=branches", "exact", None),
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
        ("x,x,x,!6,.,x,x,x", "", "refused", None),
        ("0,0,0,0,-2+5+1,510-20+9,0,0", "quantity=mispredicts", "varies", None),
        ("0,0,0,0,0,10+2+1,0,0", "quantity=mispredicts", "miscounts", None),
        ("0,0,0,0,500+1+1,500,0,0", "quantity=mispredicts", "miscounts", None),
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
        (("6000+900-700", "9000", "9000", "9000", "0", "1"), "", {}),
    ],
)
def test_tests_that_need_no_model(cells, notes, results):
    found = event(BRANCHES, notes, cells)
    assert {test["name"]: test["result"] for test in found["tests"]} == results
    assert found["replay"] == (set(results.values()) <= {"holds"})


@pytest.mark.parametrize(("on_loads", "result", "status"), [(4000, "holds", 0), (3000, "fails", 1)])
def test_a_union_equals_its_parts_where_they_cannot_overlap(on_loads, result, status):
    """On `mixed` both parts count, and may count the same instruction."""
    run = surveyed(
        "event=0x101d0 s1=0,5000,4000,0,0,0,0,0 -- name=M.LOADS mask=0x1",
        "event=0x102d0 s1=0,3000,0,3000,0,0,0,0 -- name=M.STORES mask=0x2",
        f"event=0x103d0 s1=0,7000,{on_loads},3000,0,0,0,0 -- name=M.ANY mask=0x3",
    )
    assert ([test["result"] for test in run["events"][0]["tests"]], run["status"]) == ([result], status)


@pytest.mark.parametrize("record", ["s1=1,2 -- name=E", "s1=a,b,c,d,e,f,g,h -- name=E", f"s1={BRANCHES}"])
def test_a_bad_record_decides_nothing(record):
    run = surveyed(f"event=0x100c4 {record}")
    assert (run["status"], run["checks"][0]["verdict"]) == (3, "inconclusive")
