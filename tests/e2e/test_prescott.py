import pytest

MODES = ("none", "single", "both", "any")
ONLY = ["--only=exact-count,netburst-active-thread"]
READINGS = {"halt": [0, 10000, 0, 10000], "spin": [0, 0, 10000, 10000]}


def test_every_rule_holds(boot):
    result = boot("prescott")
    assert (result.status, result.run["source"], result.run["complete"]) == (0, "simulated", True)
    rules = "exact-count", "netburst-active-thread", "netburst-thread-filter", "overflow-period"
    assert dict.fromkeys(rules, "holds").items() <= result.decided.items()
    assert {trial["state"] for trial in result.run["trials"] if trial["role"] != "trigger"} == {"clean"}


@pytest.mark.parametrize("sibling", READINGS)
def test_the_mode_gates_the_count(boot, sibling):
    result = boot("prescott")
    for mode, reading in zip(MODES, READINGS[sibling], strict=True):
        trials = result.trials(check="netburst-active-thread", sibling=sibling, mode=mode)
        assert [trial["observed"] for trial in trials] == [reading, reading]
    assert f"sibling {sibling} {' '.join(map(str, READINGS[sibling]))}" in result.tables


@pytest.mark.parametrize("sibling", READINGS)
def test_interrupts_come_only_where_the_mode_counts(boot, sibling):
    for mode, reading in zip(MODES, READINGS[sibling], strict=True):
        for trial in boot("prescott").trials(
            check="overflow-period", measure="overflow", sibling=sibling, mode=mode
        ):
            assert (trial["observed"], trial["skid"]) == ((1, [0, 0]) if reading else (0, None))


@pytest.mark.parametrize("value", range(4))
def test_a_stuck_mode_violates_the_rule(boot, value):
    result = boot("prescott", "--inject", f"stuck-mode={value}", *([] if value == 3 else ONLY))
    assert (result.status, result.verdicts["netburst-active-thread"]) == (1, "violated")
    assert result.findings == [("stuck-mode", value)]


def test_without_smt_the_kernel_counts_and_the_modes_do_not_apply(boot):
    result = boot("prescott", "--smt", "off", *ONLY)
    assert (result.status, result.verdicts["netburst-active-thread"]) == (0, "not_applicable")
    assert {trial["observed"] for trial in result.trials(check="exact-count", event="instructions")} == {
        10000
    }
    assert "10000 10000" in result.tables


def test_a_dead_counter_is_named(boot):
    result = boot("prescott", "--inject", "dead-counter=2", *ONLY)
    assert (result.status, result.findings) == (1, [("dead-counter", 2)])


def test_an_overcount_is_a_range_without_a_fixed_counter(boot):
    result = boot("prescott", "--inject", "overcount=32", *ONLY)
    assert (result.status, result.findings) == (1, [("overcount", 32)])
    assert result.run["findings"][0]["range"] == [17, 49]


def test_skid_changes_no_verdict(boot):
    result = boot("prescott", "--inject", "skid=300")
    assert (result.status, result.verdicts, result.findings) == (0, boot("prescott").verdicts, [])


def test_a_thread_specific_event_follows_the_bits(boot):
    trials = boot("prescott").trials(group="specific, k")
    assert {(t["filter"], t["observed"]) for t in trials} == {
        (bits, 4000 * bool(bits & 8) + 1200 * bool(bits & 2)) for bits in range(16)
    }


def test_the_siblings_busy_share_is_inferred(boot):
    shares = boot("prescott").check("netburst-thread-filter")["analysis"]["shares"]
    assert [round(row["inferred"]) for row in shares if row["thread"]] == [0, 25, 50, 75, 100]
    assert all(row["single"] + row["both"] == row["any"] for row in shares)


@pytest.mark.parametrize(
    ("fault", "groups"),
    [
        ("thread-filter=1", {"specific, k", "specific, u"}),
        ("thread-filter=2", {"tc_deliver_mode"}),
        ("swap-pmi=1", {"interrupt to the sibling"}),
        ("stuck-mode=3", {"partly busy"}),
    ],
)
def test_each_part_of_the_thread_filter_can_fail(boot, fault, groups):
    result = boot("prescott", "--only", "netburst-thread-filter", "--inject", fault)
    assert (result.status, result.verdicts) == (1, {"netburst-thread-filter": "violated"})
    assert groups <= {trial["group"] for trial in result.trials(state="recurring")}
