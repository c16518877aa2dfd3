"""Checks run on the counters that the machine's firmware leaves free."""

import pytest
from stick import boot_image

from pmuvet.image.write import write_image
from pmuvet.plan.checks import choose_checks, load_check
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors

BUSY = "--inject=firmware-counters=1"
RULES = "counter-mask,freeze-on-pmi,global-enable,global-status,ring-filter,twin-counters,two-overflows"
SCRIPTS = """
cpus = "skylake"
events = "branches"

[[trials]]
name = "shared registers"
script = '''
GLOBAL_CTRL = 0
FIXED_CTR_CTRL = 0
GLOBAL_STATUS_RESET = counters
expect GLOBAL_CTRL | FIXED_CTR_CTRL == 0
SELECT = on
run GLOBAL_CTRL = bit
expect COUNT >= turns
'''

[[trials]]
name = "an alias"
script = "expect 0\\nA_PMC[0] = 0"

[[trials]]
name = "a field"
script = "run FIXED_CTR_CTRL = 0x30\\nexpect 1"

[[trials]]
name = "a named counter"
counters = 0
script = "expect 1"

[[trials]]
name = "a step"
steps = "write:0x38d:0"
script = "expect 1"

[[trials]]
name = "counter 3 at second hand"
counters = 1
script = '''
expect MSR[0x10f] == 0
PMC[3] = 0
expect MSR[0x10f] == 1
'''
"""


@pytest.mark.parametrize("cpu", ["icelake", "zen4"])
def test_the_rules_hold_all_the_same(boot, cpu):
    result = boot(cpu, BUSY, "--only", RULES)
    due = set(RULES.split(",")) - ({"freeze-on-pmi"} if cpu == "zen4" else set())
    assert (result.status, result.decided) == (0, dict.fromkeys(due, "holds"))


def test_a_fault_is_found_all_the_same(boot):
    result = boot("icelake", BUSY, "--inject=no-freeze=1", "--only", "freeze-on-pmi")
    assert (result.status, result.verdicts) == (1, {"freeze-on-pmi": "violated"})


def test_only_a_script_that_needs_the_firmwares_counter_is_skipped(emulator, tmp_path):
    (tmp_path / "own.toml").write_text(SCRIPTS)
    checks = choose_checks([load_check(tmp_path / "own.toml")], [])
    write_image(tmp_path / "stick.img", compile_plan(checks, load_processors()))
    booted = boot_image(tmp_path / "stick.img", "skylake", inject=["firmware-counters=1"], boot="bios")
    assert [group.get("skip") for group in booted.of("group")] == [None, *["busy"] * 4, None]
    assert [trial["tries"] for trial in booted.of("trial")] == ["0*3"] * 2
    assert b"disturbed" not in booted.stderr
