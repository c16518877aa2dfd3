"""Each rule of the architecture holds on every mended processor, and some fault breaks it."""

import pytest

from pmuvet.plan.checks import shipped_checks
from pmuvet.targets.simulator import load_catalogue

BROKEN_BY = {
    ("icelake", "narrow-counters=1"): "counter-width counter-writes wrap",
    ("prescott", "narrow-counters=1"): "counter-width",
    ("icelake", "lax-registers=1"): "reserved-bits",
    ("zen5", "short-rdpmc=1"): "rdpmc",
    ("icelake", "no-global-control=1"): "global-enable",
    ("zen5", "sticky-status=1"): "global-status",
    ("icelake", "always-enabled=1"): "stopped-counter",
    ("icelake", "no-ring-filter=1"): "ring-filter",
    ("zen5", "no-counter-mask=1"): "counter-mask",
    ("icelake", "no-freeze=1"): "freeze-on-pmi branch-freeze",
    ("graniterapids", "no-branch-filter=1"): "branch-filter",
    ("icelake", "no-pebs-groups=1"): "pebs-groups",
    ("icelake", "misread=1"): "counter-aliases top-down",
    ("icelake", "pebs-silent=1"): "pebs-threshold",
    ("icelake", "wrong-address=1"): "branch-records pebs-contents",
    ("zen5", "wrong-address=1"): "branch-records ibs-samples",
    ("pantherlake", "wrong-address=1"): "pebs-contents",
    ("pantherlake", "no-pebs-groups=1"): "pebs-groups",
    ("pantherlake", "eager-threshold=1"): "pebs-threshold",
    ("zen5", "slow-ibs=1"): "ibs-period",
    ("icelake", "dead-counter=0"): "architectural-events running-write twin-counters two-overflows",
    ("icelake", "double-opcode=0x0fa2"): "trapping-instructions",
}
# Each boot has faults that leave one another alone. Of the rules named, just these groups must deviate.
GROUPS_BROKEN_BY = {
    ("zen4", "lax-registers stale-period no-status-set silent-overflow unmasked-cpuid strict-registers"): {
        "rdpmc": {"index bits 31:30"},
        "running-write": {"new period", "new period after counting"},
        "global-status": {"set by software", "no interrupt"},
        "counter-mask": {"emulated instruction"},
        "ignored-bits": {"select", "global registers"},
    },
    ("zen4", "no-host-guest early-interrupt ignored-lvt-mask no-ring-filter"): {
        "host-guest-bits": {"read back", "counting the host"},
        "trapping-overflow": {"no overflow"},
        "interrupt-masks": {"masked entry"},
        "ring-filter": {"ring 0, counting ring 3", "ring 3, counting ring 0", "no ring"},
    },
    ("zen4", "short-event always-interrupts short-global"): {
        "control-readback": {"high event bits", "global control"},
        "event-select": {"event 1C2"},
        "interrupt-masks": {"INT clear"},
    },
    ("zen4", "min-period=1000"): {"event-select": {"interrupt of event 28F"}},
    ("zen2", "dead-counter=0"): {"event-select": {"conditional branches"}},
    ("zen4", "dead-edge"): {"counter-mask": {"an edge in each turn"}},
    ("skylake", "dead-edge"): {"counter-mask": {"an edge in each turn"}},
    ("zen4", "dead-counter=0"): {
        "event-select": {"conditional branches", "event 1C2"},
        "twin-counters": {"cycles are counted", "two general counters"},
    },
    ("zen2", "period-align=64"): {"trapping-overflow": {"one overflow", "period 1"}},
    (
        "icelake",
        "lax-registers stale-period no-status-set silent-overflow unmasked-cpuid bare-invert misread",
    ): {
        "rdpmc": {"index bit 31"},
        "running-write": {"new period", "new period after counting"},
        "global-status": {"set by software", "no interrupt"},
        "counter-mask": {"emulated instruction", "INV without CMASK"},
        "counter-width": {"beyond a fixed counter"},
        "reserved-bits": {
            "global registers",
            "fixed counters' control",
            "other registers",
            "absent counters",
        },
        "global-inuse": {"in use"},
    },
    ("icelake", "narrow-counters no-ring-filter"): {
        "counter-writes": {"sign extension", "full width", "fixed"},
        "ring-filter": {
            *("ring 0, counting ring 3", "ring 3, counting ring 0"),
            *("no ring", "fixed, ring 0, counting ring 3"),
        },
    },
    ("icelake", "stuck-fixed no-lvt-mask refused-freeze"): {
        "stopped-counter": {"fixed"},
        "interrupt-masks": {"masks itself"},
        "freeze-on-pmi": {"freeze"},
    },
    ("icelake", "early-interrupt ignored-lvt-mask always-interrupts"): {
        "trapping-overflow": {"no overflow"},
        "interrupt-masks": {"INT clear", "masked entry"},
    },
    ("icelake", "hidden-fixed eager-threshold"): {
        "reserved-bits": {"fixed counters' control"},
        "pebs-threshold": {"threshold", "emulated instruction"},
    },
    ("icelake", "sticky-pebs"): {"pebs-contents": {"no record", "switched off"}},
    ("icelake", "basic-pebs wrong-address"): {"pebs-contents": {"basic"}},
}
RULES = sorted(
    {rule for rules in BROKEN_BY.values() for rule in rules.split()}
    | {rule for rules in GROUPS_BROKEN_BY.values() for rule in rules}
)
CPUS = [
    cpu.name
    for cpu in load_catalogue().cpus
    if cpu.name not in ("broadwell-server", "skylake-server", "rome", "genoa", "no-pmu")
]


@pytest.mark.parametrize("cpu", CPUS)
def test_the_rules_hold_on_a_mended_processor(boot, cpu):
    result = boot(cpu, "--without=all", "--only", ",".join(RULES))
    verdicts = {check["verdict"] for check in result.run["checks"]} - {"not_applicable"}
    assert (result.status, verdicts, result.findings) == (0, {"holds"}, [])
    assert {warning["kind"] for warning in result.run["warnings"]} <= {"partial"}
    if cpu in ("graniterapids", "arrowlake", "zen5"):
        assert len(result.decided) >= 15


@pytest.mark.parametrize(("cpu", "fault"), BROKEN_BY)
def test_a_fault_breaks_its_rules(boot, cpu, fault):
    rules = BROKEN_BY[cpu, fault].split()
    result = boot(cpu, "--without=all", "--inject", fault, "--only", ",".join(rules))
    assert (result.status, result.verdicts) == (1, dict.fromkeys(rules, "violated"))


@pytest.mark.parametrize(("cpu", "faults"), GROUPS_BROKEN_BY)
def test_a_fault_breaks_its_groups_and_no_others(boot, cpu, faults):
    wanted = GROUPS_BROKEN_BY[cpu, faults]
    injected = [f"--inject={fault if '=' in fault else f'{fault}=1'}" for fault in faults.split()]
    result = boot(cpu, "--without=all", "--smt=off", *injected, "--only", ",".join(wanted))
    broken = {rule: set() for rule in wanted}
    for trial in result.run["trials"]:
        if trial["role"] == "rule" and any(each["recurs"] for each in trial["tries"]):
            broken[trial["check"]].add(trial["group"])
    assert broken == wanted
    assert (result.status, result.verdicts) == (1, dict.fromkeys(wanted, "violated"))


def test_a_select_that_reads_with_guest_only_breaks_one_rule_and_loses_no_try(boot):
    result = boot("zen2", "--without=all", "--inject=reads-guest-only=1")
    others = {name: verdict for name, verdict in result.decided.items() if verdict != "not_reproduced"}
    assert others.pop("control-readback") == "violated" and set(others.values()) == {"holds"}
    assert not any(trial["invalid"] or trial["redone"] for trial in result.run["trials"])


@pytest.mark.parametrize("cpu", ["zen4", "icelake"])
def test_foreign_nmis_are_not_taken_for_unwanted_interrupts(boot, cpu):
    rules = "interrupt-masks,trapping-overflow,global-status"
    result = boot(cpu, "--without=all", "--inject=foreign-nmi=1", "--only", rules)
    assert (result.status, result.findings) == (3, []) and "violated" not in result.verdicts.values()
    assert [trial["invalid"] for trial in result.trials(group="no overflow")] == [{"nmi": 3}]


def test_the_freezes_need_pdcm(boot):
    result = boot("graniterapids", "--without=all", "--inject=no-pdcm=1", "--only", ",".join(RULES))
    assert result.verdicts["freeze-on-pmi"] == result.verdicts["branch-freeze"] == "not_applicable"
    assert (result.status, set(result.decided.values())) == (0, {"holds"})


def test_basic_pebs_is_tested(boot):
    rules = ["pebs-contents", "pebs-groups", "pebs-threshold"]
    checks = ",".join([*rules, "prec-dist", "pdist-period"])
    mended = boot("graniterapids", "--without=all", "--inject=basic-pebs=1", "--only", checks)
    assert mended.decided == dict.fromkeys(rules, "holds") | {"pdist-period": "not_reproduced"}
    silent = boot("icelake", "--inject=basic-pebs=1", "--inject=pebs-silent=1", "--only", ",".join(rules))
    assert silent.verdicts == dict.fromkeys(rules, "violated")


@pytest.mark.parametrize(("fault", "effect"), [("pebs-silent=1", "fewer"), ("pebs-flood=1", "more")])
def test_basic_records_are_judged_by_their_number(boot, tmp_path, fault, effect):
    path = tmp_path / "mine.toml"
    path.write_text('measure = "pebs"\nevents = "precise-branches"\nkernels = "unfused"\nperiods = 200\n')
    result = boot("icelake", "--inject=basic-pebs=1", "--inject", fault, "--experiment", path)
    assert result.decided == {"mine": "violated"}
    assert [each["effects"] for trial in result.trials(role="rule") for each in trial["tries"]] == [[effect]]


def test_every_rule_with_a_script_has_its_fault():
    scripted = {check.id for check in shipped_checks() if "script = " in check.file.path.read_text()}
    assert {check.id for check in shipped_checks() if check.kind == "rule"} & scripted <= set(RULES)


SCRIPTS = [
    ("refuses GLOBAL_CTRL = 1 << 62", "holds", ""),
    ("refuses GLOBAL_CTRL = 1", "violated", "`refuses GLOBAL_CTRL = 1` did not raise #GP"),
    ("GLOBAL_CTRL = 1 << 62\nexpect 1", "violated", "`GLOBAL_CTRL = 1 << 62` raised #GP"),
    ("COUNT = 7\nx = COUNT * 3 - 1\nexpect 19 < x < 20", "violated", "20 < 20 is false"),
    ("x = 0\nexpect (x and MSR[0x38f + 99] or 5 // x + 1) == 1", "holds", ""),
    ("refuses run", "violated", "`refuses run` did not raise #GP"),
    ("CR4 = CR4 & ~PCE\nexpect CR4 & PCE", "violated", "the condition was false"),
    ("expect CR4 & PCE\nexpect LVTPC == NMI\nCR4 = CR4 & ~PCE\nLVTPC = MASKED", "holds", ""),
    ("expect step(99)", "inconclusive", "is at fault: `expect step(99)` raised exception 6"),
]


@pytest.mark.parametrize("number", range(len(SCRIPTS)))
def test_a_users_script(boot, experiments, number):
    files = {
        f"mine-{n}": f'events = "branches"\nscript = """\n{row[0]}\n"""' for n, row in enumerate(SCRIPTS)
    }
    check = boot("skylake", *experiments(files)).check(f"mine-{number}")
    _, verdict, words = SCRIPTS[number]
    assert check["verdict"] == verdict and words in check["headline"]


def test_a_finding_names_a_published_erratum_that_has_no_check(boot):
    options = "--without=all", "--inject=no-freeze=1", "--only=freeze-on-pmi"
    haswell, icelake = (boot(cpu, *options).run["findings"][0]["text"] for cpu in ("haswell", "icelake"))
    assert "no check: HSD52" in haswell and "no check" not in icelake
