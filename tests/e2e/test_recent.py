"""Today's chips, on every kind of core, and experiments that name their events."""

import json

import pytest

RULES = ("exact-count", "overflow-period")
CORES = {
    "graniterapids": ["graniterapids"],
    "arrowlake": ["arrowlake", "arrowlake-skymont", "arrowlake-crestmont"],
    "zen5": ["zen5"],
}


def verdicts(result, check):
    return {each["core"]: each["verdict"] for each in result.run["checks"] if each["id"] == check}


@pytest.fixture
def experiment(experiments):
    return lambda text: experiments({"mine": text})


@pytest.mark.parametrize("cpu", CORES)
def test_every_kind_of_core_counts_overflows_and_samples(boot, cpu):
    result = boot(cpu, "--without=all")
    assert (result.status, result.findings) == (0, [])
    for check in (*RULES, "prec-dist") if cpu != "zen5" else RULES:
        assert verdicts(result, check) == dict.fromkeys(CORES[cpu], "holds")


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("dead-counter=7", "exact-count"),
        ("min-period=200", "overflow-period"),
        ("pdir-shadow=20", "prec-dist"),
    ],
)
def test_each_kind_of_core_can_fail(boot, fault, check):
    result = boot("arrowlake", "--without=all", "--inject", fault, "--only", check)
    assert verdicts(result, check) == dict.fromkeys(CORES["arrowlake"], "violated")


def test_an_event_for_one_kind_of_core_runs_there_alone(boot, experiments):
    files = {
        kind: f'events = "cpu_{kind}/event=0xc4,umask={umask}/"\nkernels = "branches"'
        for kind, umask in (("core", 0x11), ("atom", 0x7E))
    }
    result = boot("alderlake", *experiments(files))
    assert (result.status, result.stderr) == (0, "")
    assert [verdicts(result, kind) for kind in files] == [{"alderlake": "holds"}, {"e-core": "holds"}]


@pytest.mark.parametrize(("faults", "verdict"), [([], "holds"), (["--inject=dead-counter=0"], "violated")])
def test_the_makers_name_has_a_quantity(boot, experiment, faults, verdict):
    options = experiment('events = "mem_uops_retired.all_loads"\nkernels = "loads"')
    assert boot("sierraforest", *options, *faults).verdicts == {"mine": verdict}


def test_the_second_unit_mask_picks_another_event(boot, experiment):
    result = boot("lunarlake", *experiment('cpus = "lunarlake"\nevents = "r100000000c4"\nkernels = "loop"'))
    assert (result.status, {trial["observed"] for trial in result.run["trials"]}) == (0, {0})


def test_a_string_with_a_period_is_sampled_with_pebs(boot, experiment):
    result = boot("graniterapids", *experiment('events = "instructions/period=200/ppp"\nkernels = "unfused"'))
    assert (result.verdicts, len(result.trials(measure="pebs", counter="f0", period=200))) == (
        {"mine": "holds"},
        1,
    )


def test_an_experiment_may_name_the_users_event(boot, experiment, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps([{"EventName": "my_branches", "EventCode": "0xc2"}]))
    options = experiment('events = "my_branches"\nkernels = "branches"')
    assert boot("zen5", *options, "--event-table", tmp_path / "new.json").verdicts == {"mine": "holds"}
    assert boot("zen5", *options).status == 2


def test_a_check_may_be_for_some_steppings_and_microcode(boot, experiments):
    cases = {
        "this": 'models = 0xC5, steppings = "0..2", microcode_below = 0x119',
        "older": "microcode_below = 0x118",
        "stepping": "steppings = 1",
        "model": "models = 0xC6",
    }
    head = 'events = "branches"\nkernels = "loop"\n'
    files = {name: f"{head}affects = [{{ {affects} }}]" for name, affects in cases.items()}
    result = boot("arrowlake", *experiments(files))
    assert (result.status, set(result.verdicts)) == (0, set(cases))
    for check in result.run["checks"]:
        applies = check["id"] == "this"
        assert check["verdict"] == ("holds" if applies else "not_applicable")
        assert ("stepping 2, microcode 0x118" in check["reason"]) != applies


@pytest.mark.parametrize(("faults", "verdict"), [([], "holds"), (["--inject=pebs-flood=1"], "violated")])
def test_architectural_pebs_is_sampled_and_the_debug_store_is_left_alone(boot, experiments, faults, verdict):
    sampling = 'measure = "pebs"\nevents = "precise-branches"\nkernels = "unfused"\nperiods = 200\n'
    texts = {
        "records": sampling,
        "handler": sampling + 'reload = "handler"',
        "script": 'events = "branches"\nneeds = "pebs"\nscript = "expect PEBS_ENABLE == 0"',
    }
    result = boot("pantherlake", *faults, *experiments(texts))
    assert result.verdicts == {"records": verdict, "handler": "not_applicable", "script": "not_applicable"}
    assert "only architectural PEBS" in result.check("script")["reason"]
