"""AMD's FLOPs, HostOnly and IBS's ops, on the simulator."""

import pytest

FLOPS = 'events = "fp_ret_sse_avx_ops.all"\nkernels = "fma-256-single"\nexpect = 32\n'
IBS_OPS = """events = "instructions"
kernels = "nops"
script = '''
turns = 1000
IBS_OP_CTL = IBS_EN | IBS_COUNT_OPS | IBS_PERIOD[0xf0000]
run
few = IBS_OP_CTL >> 32
turns = 11000
IBS_OP_CTL = IBS_EN | IBS_COUNT_OPS | IBS_PERIOD[0xf0000]
run
expect ((IBS_OP_CTL >> 32) - few + 5000) // 10000 == 3
IBS_OP_CTL = IBS_EN
'''
"""
EXPERIMENTS = {
    "merged": FLOPS + 'counters = "general"\nalso = [{ event = "instructions" }]\n',
    "lone": FLOPS + "counters = [1]\nforce = true\n",
    "host-only": 'events = "instructions:H"\nkernels = "loop"\nexpect = "instructions"\n',
    "stopped": 'events = "instructions"\nscript = "run SELECT = on | HOST_ONLY\\nexpect COUNT"\n',
    "paired-nops": IBS_OPS,
}


@pytest.mark.parametrize(("cpu", "nops"), [("milan", "violated"), ("zen4", "holds"), ("zen5", "violated")])
def test_the_traps_are_there_and_the_driver_avoids_them(boot, experiments, cpu, nops):
    files = {name: f'cpus = "{cpu}"\n{text}' for name, text in EXPERIMENTS.items()}
    result = boot(cpu, "--without=all", *experiments(files))
    assert result.verdicts == {
        "merged": "holds",
        "lone": "violated",
        "host-only": "holds",
        "stopped": "violated",
        "paired-nops": nops,
    }


def test_a_drift_does_not_pass_for_erratum_1291(boot):
    result = boot("rome", "--only=1291", "--without=all", "--inject=drift=1000")
    assert (result.status, result.run["checks"][0]["verdict"]) == (1, "contradicted")
