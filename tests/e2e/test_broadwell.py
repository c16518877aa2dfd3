import json
import re

import pytest

from pmuvet.targets.simulator import load_catalogue

SIMULATED = {each.id for cpu in load_catalogue().cpus if cpu.name == "broadwell" for each in cpu.errata}
OF_PERIODS = ("--only", "BDM11,BDM55,bdw-limit-period,period-average,overflow-period")


def test_its_errata_are_reproduced_and_their_workarounds_hold(boot, stored):
    result = boot("broadwell")
    assert (result.status, result.findings) == (0, [])
    assert stored("broadwell").decided.items() <= result.decided.items()
    assert set(result.decided.values()) == {"holds", "reproduced"}
    assert {trial["state"] for trial in result.trials(role="workaround") + result.trials(role="control")} == {
        "clean"
    }
    assert result.tables.count("The workaround holds") == 5


def test_the_run_is_labelled_simulated(boot):
    result = boot("broadwell")
    assert result.stdout.startswith("SIMULATED")
    assert result.run["source"] == "simulated"
    assert {"vendor": "GenuineIntel", "family": 6, "model": 61}.items() <= result.run["cpu"].items()


def test_exact_count_covers_every_counter_thread_and_sibling_state(boot):
    trials = boot("broadwell").trials(check="exact-count", event="instructions", ring=0, observed=10000)
    assert {(trial["counter"], trial["thread"], trial["sibling"]) for trial in trials} == {
        (counter, thread, sibling)
        for counter in (0, 1, 2, 3, "f0")
        for thread in (0, 1)
        for sibling in ("halt", "spin", "kernel")
    }


def test_the_log_is_short(boot):
    assert boot("broadwell").log.stat().st_size <= 230_000


@pytest.mark.parametrize("erratum", ["BDM11", "BDM55"])
def test_mending_one_erratum_changes_that_one_alone(boot, erratum):
    result, whole = boot("broadwell", "--without", erratum, *OF_PERIODS), boot("broadwell").decided
    assert (result.status, dict(result.decided.items() - whole.items())) == (0, {erratum: "not_reproduced"})


def test_a_mended_chip_has_no_deviation_at_all(boot):
    result = boot("broadwell", "--without", "all")
    assert result.status == 0
    assert result.decided == {
        name: verdict.replace("reproduced", "not_reproduced")
        for name, verdict in boot("broadwell").decided.items()
    }
    assert {trial["state"] for trial in result.run["trials"]} == {"clean"}
    skids = {(trial["check"], *trial["skid"]) for trial in result.trials(measure="overflow")}
    # One of that rule's periods ends inside the loop's fused pair.
    assert {each for each in skids if any(each[1:])} == {("trapping-overflow", 1, 1)}


def test_an_overcount_is_exact_and_no_erratum_claims_it(boot):
    result = boot("broadwell", "--inject", "overcount=32")
    assert (result.status, result.findings) == (1, [("overcount", 32)])
    assert result.decided == boot("broadwell").decided | dict.fromkeys(
        ["exact-count", "every-cpu", "trapping-instructions"], "violated"
    )
    assert {(t["observed"] - t["expected"], t["deviation"]) for t in result.trials(state="recurring")} == {
        (32, 32)
    }
    assert "Exactly +32" in result.words


def test_skid_is_reported_and_changes_no_verdict(boot):
    result = boot("broadwell", "--inject", "skid=300")
    assert (result.status, result.decided, result.findings) == (0, boot("broadwell").decided, [])
    in_time = [trial for trial in result.trials(measure="overflow") if not trial.get("late")]
    assert {tuple(trial["skid"]) for trial in in_time} == {(300, 300)}


def test_a_dead_counter_is_named(boot):
    result = boot("broadwell", "--inject", "dead-counter=2", "--only=exact-count,overflow-period,every-cpu")
    assert (result.status, result.findings) == (1, [("dead-counter", 2)])
    assert "Counter 2 never counts" in result.words


def test_a_dead_precise_counter_leaves_the_errata_undecided(boot):
    result = boot("broadwell", "--inject", "dead-counter=1", "--only=exact-count,BDM11,BDM55")
    assert (result.status, result.findings) == (1, [("dead-counter", 1)])
    assert result.decided["BDM11"] == result.decided["BDM55"] == "inconclusive"


def test_a_dead_counter_does_not_pass_for_a_count_of_zero(boot):
    result = boot("haswell", "--only", "exact-count,HSD73", "--inject", "dead-counter=0")
    assert result.verdicts["HSD73"] == "inconclusive"


def test_without_smt_there_are_eight_counters(boot):
    result = boot("broadwell", "--smt", "off", "--only", "exact-count")
    assert (result.status, result.decided) == (0, {"exact-count": "holds"})
    assert {trial["counter"] for trial in result.trials(event="branches")} == set(range(8))


def test_report_repeats_the_run(boot, pmuvet, tmp_path):
    original = boot("broadwell")
    again = pmuvet("report", original.log, output=tmp_path)
    assert (again.status, again.runs) == (original.status, original.runs)


def test_one_changed_digit_is_named_and_is_no_deviation(boot, pmuvet, tmp_path):
    log = boot("broadwell").log.read_bytes()
    digit = re.search(rb"(?s)id=exact-count.*? tries=(1)0003", log).start(1)
    (tmp_path / "damaged.log").write_bytes(log[:digit] + b"2" + log[digit + 1 :])
    result = pmuvet("report", tmp_path / "damaged.log", output=tmp_path)
    line = log.count(b"\n", 0, digit) + 1
    assert (result.status, result.run["complete"], result.findings) == (3, False, [])
    assert result.decided == boot("broadwell").decided | {"exact-count": "inconclusive"}
    assert f"line {line}: the record is damaged" in result.words


# Where Linux 6.1 took its samples of event 0x1c0.
LINUX_SAMPLES = {
    192: [192, 384, 576, 768, 960, 1152, 1344, 1536, 1728, 1920],
    160: [256, 384, 512, 640, 896, 1024, 1152, 1280, 1536, 1664, 1792, 1920],
    200: [320, 448, 704, 832, 1088, 1216, 1472, 1600, 1920],
}


def periods(result):
    return {each["period"]: each for each in result.check("period-average")["analysis"]["periods"]}


@pytest.mark.parametrize(("period", "samples"), LINUX_SAMPLES.items())
def test_firmware_and_host_sample_where_linux_does(boot, pmuvet, period, samples):
    assert periods(boot("broadwell"))[period]["samples"][: len(samples)] == samples
    host = pmuvet("period", "--cpu", "broadwell", "r01c0", str(period), "--json")
    assert json.loads(host.stdout)["samples"][: len(samples)] == samples


def test_periods_below_the_minimum_and_skid_drift(boot):
    exact, skidding = periods(boot("broadwell")), periods(boot("broadwell", "--inject", "skid=300"))
    assert (exact[100]["mean"], exact[100]["bound"], exact[129]["error"][1]) == (128, None, 127)
    assert (skidding[200]["bound"], skidding[1000]["bound"]) == (None, 427)
    assert skidding[200]["mean"] >= 128 + 300


def test_the_limit_is_needed_until_both_errata_are_mended(boot):
    def conclusion(*options):
        return boot("broadwell", *options).check("bdw-limit-period")["analysis"]["conclusion"]

    one_mended = (conclusion("--without", erratum, *OF_PERIODS) for erratum in ("BDM11", "BDM55"))
    assert {conclusion(), *one_mended} == {"still needed"}
    assert re.fullmatch(r"no evidence in \d{4,} overflows", conclusion("--without", "all"))


def test_a_soak_adds_tries_and_no_lines(boot):
    once = boot("broadwell-server", "--only", "bdw-limit-period")
    soaked = boot("broadwell-server", "--only", "bdw-limit-period", "--without", "all", "--soak", "3s")
    assert (once.status, soaked.status, once.run["cpu"]["model"]) == (0, 0, 0x4F)
    tries = [run.check("bdw-limit-period")["roles"]["probe"]["tries"] for run in (once, soaked)]
    assert tries[0] <= tries[1]
    assert soaked.log.read_bytes().count(b"#pv") == once.log.read_bytes().count(b"#pv")
    assert b" soak=3 " in soaked.log.read_bytes()


BUFFER = """
measure = "pebs"
events = "prec-dist"
kernels = "unfused"
turns = 30000
repeats = 10

[[trials]]
name = "few due"
periods = 1024

[[trials]]
name = "too many due"
periods = 16
"""


@pytest.fixture
def buffer(boot, experiments):
    return lambda *options: boot("broadwell", "--without=all", *experiments({"buffer": BUFFER}), *options)


def test_a_buffer_that_was_bound_to_fill_gives_an_invalid_try(buffer):
    result = buffer()
    assert (result.decided, result.findings) == ({"buffer": "inconclusive"}, [])
    assert [trial["invalid"] for trial in result.run["trials"]] == [{}, {"full": 10}]
    assert b" spacings=10:1025*860 " in result.log.read_bytes()


def test_a_full_buffer_where_few_records_were_due_is_a_surplus(buffer):
    result = buffer("--inject", "pebs-flood=1")
    assert (result.status, result.decided) == (1, {"buffer": "violated"})
    (trial,) = result.trials(period=1024)
    assert not trial["invalid"]
    assert trial["deviation"] > 3900


def test_without_records_no_spacing_is_learnt(buffer):
    result = buffer("--inject", "pebs-silent=1")
    assert (result.status, result.decided) == (3, {"buffer": "inconclusive"})
    assert [trial["invalid"] for trial in result.run["trials"]] == [{"unlearnt": 10}] * 2
