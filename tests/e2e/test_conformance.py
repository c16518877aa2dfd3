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
    ("zen5", "slow-ibs=1"): "ibs-period",
    ("icelake", "dead-counter=0"): "architectural-events running-write twin-counters two-overflows",
    ("icelake", "double-opcode=0x0fa2"): "trapping-instructions",
}
RULES = sorted({rule for rules in BROKEN_BY.values() for rule in rules.split()})
CPUS = [cpu.name for cpu in load_catalogue().cpus if cpu.name not in ("broadwell-server", "no-pmu")]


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


def test_every_rule_with_a_script_has_its_fault():
    scripted = {check.id for check in shipped_checks() if "script = " in check.file.path.read_text()}
    assert {check.id for check in shipped_checks() if check.kind == "rule"} & scripted <= set(RULES)


def run_script(boot, tmp_path, script, cpu="skylake"):
    path = tmp_path / "mine.toml"
    path.write_text(f'title = "Mine"\nevents = "branches"\nscript = """\n{script}\n"""\n')
    return boot(cpu, "--experiment", path).check("mine")


@pytest.mark.parametrize(
    ("script", "verdict", "words"),
    [
        ("refuses GLOBAL_CTRL = 1 << 62", "holds", ""),
        ("refuses GLOBAL_CTRL = 1", "violated", "`refuses GLOBAL_CTRL = 1` did not raise #GP"),
        ("GLOBAL_CTRL = 1 << 62\nexpect 1", "violated", "`GLOBAL_CTRL = 1 << 62` raised #GP"),
        ("COUNT = 7\nx = COUNT * 3 - 1\nexpect 19 < x < 20", "violated", "compared 20 with 20"),
        ("x = 0\nexpect (x and MSR[0x38f + 99] or 5 // x + 1) == 1", "holds", ""),
        ("expect step(99)", "inconclusive", "is at fault: `expect step(99)` raised exception 6"),
    ],
)
def test_a_users_script(boot, tmp_path, script, verdict, words):
    check = run_script(boot, tmp_path, script)
    assert check["verdict"] == verdict and words in check["reason"]


def test_a_finding_names_a_published_erratum_that_has_no_check(boot):
    options = "--without=all", "--inject=no-freeze=1", "--only=freeze-on-pmi"
    haswell, icelake = (boot(cpu, *options).run["findings"][0]["text"] for cpu in ("haswell", "icelake"))
    assert "no check: HSD52" in haswell and "no check" not in icelake
