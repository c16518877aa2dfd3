"""Surveys on a simulator that refuses no event."""

import pytest


@pytest.mark.parametrize(
    ("cpu", "patterns", "quantities"),
    [
        (
            "skylake",
            "split_loads,split_stores,retired.l1_miss,retired.l3_miss,br_misp_retired.all_branches",
            5,
        ),
        ("sierraforest", "lock_loads,retired.l2_miss,dtlb_load_misses.walk_completed", 3),
        ("zen4", "ex_ret_brn_misp,ls_dispatch,fp_ret_sse_avx_ops.all", 2),
        ("prescott", "b2b_cycles,instr_completed", 1),
    ],
)
def test_what_has_a_quantity_counts_it_and_the_rest_counts_too(simulate, cpu, patterns, quantities):
    result = simulate("survey", cpu, "--without=all", "--inject=all-events=0", "--events", patterns)
    events = result.run["events"]
    known = [event["class"] for event in events if event["quantity"]]
    assert result.status == 0 and "refused" not in {event["class"] for event in events}
    assert len(known) >= quantities and not {"silent", "miscounts"} & set(known)
