"""What disturbs a try makes it invalid, by name, and never convicts the chip."""

import pytest
from stick import boot_plan

from pmuvet.base.fields import parse_tally
from pmuvet.log.reader import read_log

COUNT = 'events = "instructions"\nkernels = "loop"\n'
WRITES_MSR = """events = "instructions"
{settings}
[kernel.writes-{msr}]
counts = {{ instructions = 4 }}
privileged = true
body = '''
mov ecx, {msr}
mov eax, 0
mov edx, 0
wrmsr
'''
"""
GROUP = "group kernel=ten-thousand counts=instructions event=0x200c0"


def experiment(folder, text):
    (folder / "mine.toml").write_text(text)
    return "--without", "all", "--experiment", folder / "mine.toml"


def trials_of(log):
    (core,) = read_log(log)[0].cores
    return [
        trial for check in core.checks for group in check.groups.values() for trial in group.trials.values()
    ]


@pytest.mark.parametrize(
    ("reason", "cpu", "fault"),
    [
        ("smi", "haswell", "random-smi=1"),
        ("gap", "k10", "random-smi=1"),
        ("nmi", "haswell", "foreign-nmi=1"),
        ("sibling", "prescott", "stray-wake=1"),
        ("readback", "k10", "lost-write=1"),
    ],
)
def test_each_reason_is_named(boot, tmp_path, reason, cpu, fault):
    result = boot(cpu, "--inject", fault, *experiment(tmp_path, COUNT))
    assert (result.status, result.decided, result.findings) == (3, {"mine": "inconclusive"}, [])
    assert [trial["invalid"] for trial in result.run["trials"]] == [{reason: 3}]


def test_a_kernel_that_undoes_the_setting_is_no_evidence(boot, experiments):
    cases = {0x186: "", 0x38F: 'gate = "global"', 0x1A0: 'steps = "set:0x1a0:1"'}
    files = {f"msr{msr}": WRITES_MSR.format(msr=msr, settings=settings) for msr, settings in cases.items()}
    result = boot("haswell", "--without=all", *experiments(files))
    assert (result.status, result.findings) == (3, [])
    assert [trial["invalid"] for trial in result.run["trials"]] == [{"readback": 3}] * 3


@pytest.mark.parametrize(
    ("cpu", "fault", "split"),
    [("core2", "smi=11", False), ("core2", "smi-interval=1000000", True), ("k10", "smi=2", True)],
)
def test_no_smi_hides_in_a_long_window(boot, tmp_path, cpu, fault, split):
    result = boot(cpu, "--inject", fault, *experiment(tmp_path, COUNT + "turns = 1000000\nrepeats = 10"))
    assert (result.status, result.decided) == (0, {"mine": "holds"})
    (trial,) = trials_of(result.log.read_bytes())
    assert len(trial.outcomes) == 1 and trial.redone["gap"] and not trial.could_hide_smi
    assert (trial.pieces > 1) == split


def test_zen_counts_smis_where_a_counter_is_free_and_else_times_them(emulator, tmp_path):
    others = ",".join(f"self:{counter}:0x200c0" for counter in range(1, 6))
    plan = f"""check id=a
{GROUP} -- name=free
{GROUP} also={others} -- name=full
{GROUP} also={others} preload=1 turns=100000 -- name=blind
"""
    booted = boot_plan(tmp_path, "zen2", plan, without=["all"], inject=["smi=2"], boot="bios")
    assert booted.of("core")[0]["smi"] == "event"
    (free,), (full,), (blind,) = (booted.trials(name) for name in ("free", "full", "blind"))
    assert (free.get("smi"), free["tries"], list(parse_tally(free["redone"]))) == (
        None,
        "10003/20003*3",
        ["smi"],
    )
    assert (full["smi"], full["dev"], list(parse_tally(full["redone"]))) == ("gaps", "0", ["gap"])
    assert [trial.could_hide_smi for trial in trials_of(booted.serial)] == [False, False, True]
    assert int(blind["blind"]) > 100


def test_an_interrupt_is_late_however_long_its_skid(boot):
    result = boot("zen2", "--without", "all", "--inject", "skid=1000000", "--only", "overflow-period")
    assert (result.status, result.decided) == (0, {"overflow-period": "holds"})
    log = result.log.read_bytes()
    skid_ns = 10**12 / int(read_log(log)[0].machine["tsc_khz"])
    assert min(trial.late_ns for trial in trials_of(log) if trial.totals["late"]) > 0.8 * skid_ns


def test_on_amd_a_foreign_nmi_is_no_surplus_interrupt(boot):
    only = ("zen2", "--without", "all", "--only", "overflow-period", "--inject")
    foreign = boot(*only, "foreign-nmi=3")
    assert foreign.decided == {"overflow-period": "holds"}
    assert any(trial["redone"].get("nmi") for trial in foreign.run["trials"])
    assert any(trial["deviation"] for trial in boot(*only, "period-align=4").run["trials"])


def test_a_sibling_that_did_not_start_is_not_smt_off(boot):
    result = boot("prescott", "--inject", "deaf-cpu=1", "--only", "exact-count")
    assert (result.status, result.run["cpu"]["smt"]) == (3, "on")
    assert "1 of 2 processors did not start" in result.words
