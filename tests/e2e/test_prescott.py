import pytest

MODES = ("none", "single", "both", "any")
READINGS = {"halt": [0, 10000, 0, 10000], "spin": [0, 0, 10000, 10000]}


def test_every_rule_holds(boot):
    result = boot("prescott")
    assert (result.status, result.run["source"], result.run["complete"]) == (0, "simulated", True)
    assert result.verdicts == {
        "exact-count": "holds",
        "netburst-active-thread": "holds",
        "overflow-period": "holds",
        "BDM11": "not_applicable",
        "BDM55": "not_applicable",
    }
    assert {trial["state"] for trial in result.run["trials"]} == {"clean"}


@pytest.mark.parametrize("sibling", READINGS)
def test_the_mode_gates_the_count(boot, sibling):
    result = boot("prescott")
    for mode, reading in zip(MODES, READINGS[sibling], strict=True):
        trials = result.trials(check="netburst-active-thread", sibling=sibling, mode=mode)
        assert [trial["observed"] for trial in trials] == [reading, reading]
    assert f"sibling {sibling} {' '.join(map(str, READINGS[sibling]))}" in result.words


@pytest.mark.parametrize("sibling", READINGS)
def test_interrupts_come_only_where_the_mode_counts(boot, sibling):
    for mode, reading in zip(MODES, READINGS[sibling], strict=True):
        for trial in boot("prescott").trials(measure="overflow", sibling=sibling, mode=mode):
            assert (trial["observed"], trial["skid"]) == ((1, [0, 0]) if reading else (0, None))


@pytest.mark.parametrize("value", range(4))
def test_a_stuck_mode_violates_the_rule(boot, value):
    result = boot("prescott", "--inject", f"stuck-mode={value}")
    assert (result.status, result.verdicts["netburst-active-thread"]) == (1, "violated")
    assert result.findings == [("stuck-mode", value)]


def test_without_smt_the_kernel_counts_and_the_modes_do_not_apply(boot):
    result = boot("prescott", "--smt", "off")
    assert (result.status, result.verdicts["netburst-active-thread"]) == (0, "not_applicable")
    assert {trial["observed"] for trial in result.trials(check="exact-count", event="instructions")} == {
        10000
    }
    assert "10000 10000" in result.words


def test_a_dead_counter_is_named(boot):
    result = boot("prescott", "--inject", "dead-counter=2")
    assert (result.status, result.findings) == (1, [("dead-counter", 2)])


def test_an_overcount_is_a_range_without_a_fixed_counter(boot):
    result = boot("prescott", "--inject", "overcount=32")
    assert (result.status, result.findings) == (1, [("overcount", 32)])
    assert result.run["findings"][0]["range"] == [31, 33]


def test_skid_changes_no_verdict(boot):
    result = boot("prescott", "--inject", "skid=300")
    assert (result.status, result.verdicts, result.findings) == (0, boot("prescott").verdicts, [])
