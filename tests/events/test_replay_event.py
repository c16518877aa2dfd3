"""NetBurst's replay_event reads 0 unless its uops are tagged, which must not pass for a fault."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import load_check
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors

EXPERIMENT = (
    'cpus = ["prescott"]\nevents = ["replay_event:nbogus"]\nkernels = ["loads"]\nexpect = "nonzero"\n'
)


def test_an_experiment_must_set_both_tagging_msrs(tmp_path):
    def plan(steps):
        (tmp_path / "e.toml").write_text(f"{EXPERIMENT}steps = {steps}\n")
        return compile_plan([load_check(tmp_path / "e.toml")], load_processors())

    for steps in [], ["write:0x3f1:0x1000001"]:
        with pytest.raises(UsageError, match="set both in `steps`"):
            plan(steps)
    assert "write:0x3f2:1" in plan(["write:0x3f1:0x1000001", "write:0x3f2:1"])
