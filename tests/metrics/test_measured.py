"""`metrics` on the simulator."""

import pytest
from metrics.tables import CYCLES, FLOPS, TOP_DOWN, by_name, classes, perf_json

CLOCK = "CPU_CLK_UNHALTED"
SKYLAKE = {
    "GFLOPs": f"({FLOPS}) / 1e9 / duration_time",
    "IPC": f"INST_RETIRED.ANY / {CYCLES}",
    "CORE_CLKS": f"{CYCLES}_ANY / 2 if #SMT_on else {CYCLES}",
    "SMT_2T_Utilization": f"1 - 2 * {CLOCK}.ONE_THREAD_ACTIVE / {CLOCK}.REF_XCLK_ANY if #SMT_on else 0",
}
ZEN = {
    "IpBranch": "instructions / ex_ret_brn",
    "retiring": "ex_ret_ops / width",
    "bad_speculation": "(de_src_op_disp.all - ex_ret_ops) / width",
    "frontend_bound": "de_no_dispatch_per_slot.no_ops_from_frontend / width",
    "backend_bound": "de_no_dispatch_per_slot.backend_stalls / width",
    "width": "cycles * 6",
}


@pytest.fixture
def measured(simulate, once):
    def run(cpu, formulas, *options):
        def write(folder):
            (folder / "table.json").write_text(perf_json(formulas))
            return f"--metric-table={folder}/table.json"

        return simulate("metrics", cpu, "--without=all", once(formulas, write), *options)

    return run


def test_the_misencoded_event_shows_in_the_counts_and_the_chip_is_not_blamed(measured):
    result = measured("skylake-server", SKYLAKE)
    assert (result.status, classes(result)) == (1, dict.fromkeys(SKYLAKE, "right") | {"GFLOPs": "wrong"})
    metric = by_name(result)["GFLOPs"]
    out = {each["kernel"]: each for each in metric["out"]}
    assert metric["fault"] == "encoding" and out["fp-256-double"]["mode"] == "the sibling halted"
    assert out["fp-256-double"]["counts"]["FP_ARITH_INST_RETIRED.8_FLOPS"] == 3000
    assert "miscounts" not in {each["class"] for each in result.run["events"]}


def test_a_survey_holds_an_events_name_against_its_code(simulate):
    result = simulate("survey", "skylake-server", "--smt=off", "--events=*.[48]_flops")
    events = {each["name"].rpartition(".")[2]: each for each in result.run["events"]}
    assert (result.status, events["4_FLOPS"]["class"], events["8_FLOPS"]["class"]) == (
        1,
        "exact",
        "miscounts",
    )
    assert "the list of events is at fault" in events["8_FLOPS"]["evidence"]


def test_a_counter_is_blamed_where_the_formula_is_right(measured):
    formulas = {name: SKYLAKE[name] for name in ("IPC", "SMT_2T_Utilization")}
    result = measured("skylake", formulas, "--inject=drift=10", "--inject=always-alone=1")
    assert {name: each["fault"] for name, each in by_name(result).items()} == dict.fromkeys(
        formulas, "counter"
    )


@pytest.mark.parametrize(
    ("options", "right"),
    [
        (["--smt=off"], "consistent"),
        (["--smt=off", "--inject=lost-slots=1"], "wrong"),
        (["--boot=linux", "--smt=off"], "consistent"),
    ],
)
def test_the_top_down_register_is_counted_and_must_add_up(measured, options, right):
    result = measured("icelake", TOP_DOWN, *options)
    assert (result.status, set(classes(result).values())) == (right == "wrong", {right})
    if right == "consistent":
        trees = {each["kernel"]: each for each in result.run["top_down"]}
        assert (trees["jump-chain"]["largest"], trees["divides"]["largest"]) == ("front end", "back end")
        assert trees["divides"]["is_as_meant"] and not trees["adds"]["is_as_meant"]


@pytest.mark.parametrize(("options", "right"), [([], "consistent"), (["--inject=lost-slots=1"], "wrong")])
def test_amds_shares_must_add_up(measured, options, right):
    kinds = classes(measured("zen4", ZEN, "--smt=off", *options))
    assert (kinds["IpBranch"], kinds["backend_bound"]) == ("right", right)
