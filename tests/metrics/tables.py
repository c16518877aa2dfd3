"""Tables of metrics for the tests. The formulas here are our own."""

import json
from pathlib import Path

LIKWID = Path(__file__).parents[2] / "build/likwid/usr/share/likwid/perfgroups"
FP = "FP_ARITH_INST_RETIRED"
_WEIGHTS = {"512B_PACKED_SINGLE": 16, "8_FLOPS": 8, "4_FLOPS": 4, "128B_PACKED_DOUBLE": 2, "SCALAR": 1}
FLOPS = " + ".join(f"{weight} * {FP}.{mask}" for mask, weight in _WEIGHTS.items())
CYCLES = "CPU_CLK_UNHALTED.THREAD"
SLOTS = r"(topdown\-retiring + topdown\-bad\-spec + topdown\-fe\-bound + topdown\-be\-bound)"
TOP_DOWN = {
    "tma_retiring": rf"topdown\-retiring / {SLOTS}",
    "tma_bad_speculation": rf"topdown\-bad\-spec / {SLOTS}",
    "tma_frontend_bound": rf"topdown\-fe\-bound / {SLOTS}",
    "tma_backend_bound": rf"topdown\-be\-bound / {SLOTS}",
}


def perf_json(formulas):
    return json.dumps([{"MetricName": name, "MetricExpr": text} for name, text in formulas.items()])


def by_name(result):
    return {each["name"]: each for each in result.run["metrics"]}


def classes(result):
    return {name: each["class"] for name, each in by_name(result).items()}
