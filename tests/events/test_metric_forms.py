"""The spellings that metrics' formulas and perf's sysfs have."""

import json

import pytest


@pytest.mark.parametrize(
    ("typed", "plan_value"),
    [
        ("topdown-retiring", 0x18000),
        ("PERF_METRICS.MEMORY_BOUND", 0x18700),
        ("CPU_CLK_UNHALTED.THREAD_P:SUP", 0x2003C),
        ("BR_INST_RETIRED.FAR_BRANCH:USER", 0x140C4),
        ("FP_ARITH_INST_RETIRED.SCALAR_SINGLE:u0xfc", 0x1FCC7),
        (r"cpu@UOPS_ISSUED.ANY\,cmask\=1@", 0x10101AE),
        ("cycles-ct", 0x3_0001_003C),
        ("tx-start", 0x101C9),
    ],
)
def test_it_is_encoded(pmuvet, typed, plan_value):
    result = pmuvet("encode", "--cpu=sapphirerapids", "--json", typed)
    assert int(json.loads(result.stdout)["plan_value"], 16) == plan_value


def test_intels_value_for_the_second_register(pmuvet):
    result = pmuvet("encode", "--cpu=sapphirerapids", "--json", "OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b8")
    assert json.loads(result.stdout)["extra"] == {"0x1a6": "0x103b8"}
