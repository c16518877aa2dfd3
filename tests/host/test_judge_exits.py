"""A guest's exits add to some counts. They excuse only what they can have caused."""

import pytest
from host.synthetic import Log, verdicts

EXACT, RAISED = (10000, 0), (10002, 0)


def verdict(
    *counters, hypervisor="KVMKVMKVM", driver="amd", counts="instructions", mended=False, name="test"
):
    """Each counter is given as its tries."""
    log = (
        Log(driver, hypervisor, name=name)
        .check("exact")
        .group(notes=f"counts={counts}", trials=len(counters))
    )
    for number, tries in enumerate(counters):
        log.count(*tries, counter=number)
    if mended:
        log.check("vmrun-counts", "erratum", notes="predicts=more")
        for role in "trigger", "control":
            log.group(role=role).count(*[EXACT] * 5)
    return verdicts(log.judged())["exact"]


AT_TIMES = [[EXACT, RAISED, (10001, 0), RAISED, RAISED]] * 2


def test_a_few_exits_at_random_are_allowed_for():
    assert verdict(*AT_TIMES) == "holds"


@pytest.mark.parametrize(
    "otherwise",
    [{"hypervisor": "pmuvet-sim"}, {"driver": "intel"}, {"counts": "loads"}, {"mended": True}],
    ids=["no guest", "a chip that counts no exits", "an event that exits leave alone", "a mended chip"],
)
def test_the_same_counts_convict_where_exits_cannot_count(otherwise):
    assert verdict(*AT_TIMES, **otherwise) == "violated"


@pytest.mark.parametrize(
    ("name", "counts", "expected"),
    [
        ("sierraforest", "branches", "holds"),
        ("clearwaterforest", "instructions", "holds"),
        ("clearwaterforest", "branches", "violated"),
    ],
)
def test_an_atom_is_excused_only_the_events_that_its_erratum_names(name, counts, expected):
    assert verdict(*AT_TIMES, driver="intel", name=name, counts=counts) == expected


@pytest.mark.parametrize(
    "counters",
    [
        [[RAISED] * 10] * 2,
        [[EXACT, (10100, 0), (10200, 0), (10150, 0)]] * 2,
        [[(9999, 0)] * 5] * 2,
        [[EXACT] * 20, [EXACT] * 20, [RAISED, (10001, 0)] * 10],
    ],
    ids=["the same excess in every try", "too large an excess", "too few", "on one counter alone"],
)
def test_what_exits_cannot_cause_convicts(counters):
    assert verdict(*counters) == "violated"


@pytest.mark.parametrize(
    ("hypervisor", "late", "second", "verdict"),
    [
        ("KVMKVMKVM", "late=1", "0*2,0/1*3", "holds"),
        ("KVMKVMKVM", "", "0*2,0/1*3", "violated"),
        ("KVMKVMKVM", "late=1", "0/1*5", "violated"),
        ("", "late=1", "0*2,0/1*3", "violated"),
    ],
)
def test_a_host_may_drop_an_interrupt_that_outlasts_the_window(hypervisor, late, second, verdict):
    log = Log("amd", hypervisor).check("overflow").group("measure=overflow period=1024", trials=2)
    log.trial("0*5", f"counter=0 exp=1 seen=5 wrapped=5 {late}")
    log.trial(second, f"counter=1 exp=1 seen={2 if ',' in second else 0} wrapped=5")
    assert log.judged()["checks"][0]["verdict"] == verdict
