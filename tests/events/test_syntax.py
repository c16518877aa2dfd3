"""Event strings as users of perf, libpfm4 and nanoBench type them."""

import random
import re

import pytest

from pmuvet.events import encode
from pmuvet.events.model import EventError

USER, KERNEL = 1 << 16, 1 << 17


@pytest.mark.parametrize(
    ("cpu", "text", "plan_value"),
    [
        ("skylake", "instructions:u", 0xC0 | USER),
        ("skylake", "Branch-Instructions:ku", 0xC4 | USER | KERNEL),
        ("skylake", "cpu-cycles:kppp", 0x3C | KERNEL),
        ("skylake", "cycles:uhHSDIWeb", 0x3C | USER),
        ("skylake", "cycles:h", 0x3C),
        ("skylake", "cycles:e", 0x3C | USER),
        ("skylake", "r010e:I", 0x10E | USER),
        ("skylake", "r010e:c=1:e", 0x104010E | USER),
        ("skylake", "r010e:e=1", 0x4010E | USER),
        ("skylake", "cpu/r1a8/", 0x1A8 | USER),
        ("skylake", "cpu/r0x1a8,cmask=1/k", 0x10001A8 | KERNEL),
        ("skylake", "cpu/event=0xa8,umask=0x1,cmask=0x1,name='A:b=1,c/d'/", 0x10001A8 | USER),
        ("skylake", "cpu/event=0,umask=0x3,percore=1/", 0x300 | USER),
        ("skylake", "cpu/uops_issued.any, cmask=2, inv/u", 0x280010E | USER),
        ("skylake", "cpu/uops_issued.stall_cycles,cmask=3/", 0x380010E | USER),
        ("skylake", "cpu/event=cycles/", 0x3C | USER),
        ("skylake", "cycles/period=1000,call-graph=no/k", 0x3C | KERNEL),
        ("skylake", "{cycles}:k", 0x3C | KERNEL),
        ("skylake", "uops_issued.any:c1:i1", 0x180010E | USER),
        ("skylake", "inst_retired.any_p:kpp", 0xC0 | KERNEL),
        ("skylake", "ref-cycles", 0x300 | USER),
        ("skylake", "cache-misses", 0x412E | USER),
        ("skylake", "L1-dcache-load-misses", 0x151 | USER),
        ("skylake", "l1d-miss-read", 0x151 | USER),
        ("skylake", "0E.01", 0x10E | USER),
        ("skylake", "0e.01.CMSK=1.INV UOPS_ISSUED.STALL_CYCLES", 0x180010E | USER),
        ("skylake", "3C.00.AnyT.EDG", 0x24003C | USER),
        ("skylake", "skl::inst_retired:any_p", 0xC0 | USER),
        ("skx", "skl::inst_retired:any_p", 0xC0 | USER),
        ("skylake", "perf::cycles", 0x3C | USER),
        ("lunarlake", "cpu_core/event=0xc4,umask=0x111/", 0x100000011C4 | USER),
        ("lunarlake", "cpu/event=0xc4,umask=1,cmask=2,eq/", 0x10020001C4 | USER),
        ("lunarlake", "cpu_atom/br_inst_retired.cond/", 0x7EC4 | USER),
        ("alderlake", "adl_grt::br_inst_retired:cond", 0x7EC4 | USER),
        ("e-core", "cpu_core/br_inst_retired.cond/", 0x11C4 | USER),
        ("zen4", "branch-misses:G", 1 << 40 | 0xC3 | USER),
        ("zen4", "r00c0:kH", 1 << 41 | 0xC0 | KERNEL),
        ("zen4", "ref-cycles", 0x100000120 | USER),
        ("zen4", "1C1.00", 0x1000000C1 | USER),
    ],
)
def test_forms(cpu, text, plan_value):
    assert encode(cpu, text).plan_value == plan_value


@pytest.mark.parametrize(
    ("cpu", "text", "wanted"),
    [
        ("skylake", "inst_retired.any", {"general": (), "fixed": 0, "counts": "instructions"}),
        ("skylake", "cpu/event=0xb7,umask=0x1,offcore_rsp=0x3f803c0001/", {"extra": {0x1A6: 0x3F803C0001}}),
        ("skylake", "cpu/event=0xbb,umask=0x1,config1=5/", {"extra": {0x1A7: 5}}),
        (
            "skylake",
            "cpu/event=0xc6,umask=1,frontend=0x11/",
            {"extra": {0x3F7: 0x11}, "name": "FRONTEND_RETIRED:DSB_MISS"},
        ),
        ("skylake", "cpu/mem-loads,ldlat=30/P", {"extra": {0x3F6: 30}, "precision": 3}),
        ("skylake", "B7.01.CTR=1.MSR_RSP0=0x10001", {"extra": {0x1A6: 0x10001}, "general": (1,)}),
        ("skylake", "0E.01.TakenAlone", {"alone": True}),
        ("sierraforest", "cpu/event=0xb7,umask=2,offcore_rsp=1/", {"extra": {0x1A7: 1}}),
        ("architectural", "cpu/event=0x2a,umask=1,offcore_rsp=1/", {"extra": {0x1A6: 1}}),
        ("arrowlake", "mem_trans_retired:load_latency:ldlat=9", {"extra": {0x3F6: 9}}),
        ("graniterapids", "LLC-loads", {"extra": {0x1A6: 0x10001}}),
        ("skylake", "cycles:pp", {"sampled_as": "r108000c0", "precision": 2}),
        ("broadwell", "cycles:ppp", {"sampled_as": "r108001c0"}),
        ("icelake", "cycles:ppp", {"sampled_as": None}),
        ("graniterapids", "instructions:ppp", {"general": (), "fixed": 0}),
        ("graniterapids", "instructions:pp", {"general": None, "pebs_counters": (1, 2, 3, 4, 5, 6, 7)}),
        ("graniterapids", "branches:ppp", {"general": (0,)}),
        ("skylake", "cpu/instructions,period=0x100/", {"period": 256, "precision": 0}),
        ("lunarlake", "r100000000c4", {"counts": None, "name": "BR_INST_RETIRED:COND_TAKEN_FWD"}),
        ("pantherlake", "r02c4", {"counts": None}),
        ("pantherlake", "r30c4", {"counts": "calls"}),
        ("arrowlake", "cpu_lowpower/loads/", {"cpu": "arrowlake-crestmont", "counts": "loads"}),
        ("sierraforest", "br_inst_retired.all_branches", {"errata": ("SRF6", "SRF7")}),
        ("zhaoxin", "r00c4", {"counts": None}),
    ],
)
def test_what_a_string_asks_for(cpu, text, wanted):
    found = encode(cpu, text)
    assert {key: getattr(found, key) for key in wanted} == wanted


@pytest.mark.parametrize(
    ("cpu", "text", "cause"),
    [
        ("skylake", "cpu/event=0xc4,umask=0x111/", "no second unit mask"),
        ("skylake", "cpu_atom/event=0xc4/", "perf calls cpu_atom"),
        ("zen4", "cpu_core/event=0xc4/", "perf calls cpu_core"),
        ("skylake", "hsw::inst_retired", "names the PMU 'hsw'"),
        ("skylake", "uncore_imc/event=4/", "not a core's PMU"),
        ("skylake", "cpu/event=0xc0,offcore_rsp=1/", "no second MSR"),
        ("skylake", "cpu/event=0xcd,umask=1,ldlat=70000/", "0..65535"),
        ("skylake", "cpu/event=0xc0,period=0/", "period takes"),
        ("skylake", "cpu/cycles,branches/", "more than one event"),
        ("skylake", "cycles:pppp", "the most is :ppp"),
        ("skylake", "cycles,instructions", "one at a time"),
        ("skylake", "{cycles", "not a group"),
        ("skylake", "0E.01.EDGE", "unknown option"),
        ("skylake", "stalled-cycles-backend", "has no event"),
        ("arrowlake", "cycles:t", "no modifier 't'"),
        ("arrowlake", "br_inst_retired.cnd", "did you mean 'COND'"),
        ("arrowlake", "idq", "needs a unit mask"),
        ("arrowlake", "inst_retired.any.any_p", "cannot be combined"),
        ("sierraforest", "mem_load_retired.l2_miss", "did you mean 'MEM_LOAD_UOPS_RETIRED'"),
        ("graniterapids", "arith.idiv_active:c=2", "hard-wired"),
    ],
)
def test_mistakes(cpu, text, cause):
    with pytest.raises(EventError, match=re.escape(cause)):
        encode(cpu, text)


@pytest.mark.parametrize("cpu", ["skylake", "arrowlake", "zen4", "prescott", "knc"])
def test_any_string_is_encoded_or_refused(cpu):
    pieces = (
        "cpu cpu_atom cycles inst_retired any_p ocr r1c0 0E 01 0x1 event umask ldlat config1 period c e k ppp"
    )
    pieces = [*pieces.split(), *"::..,,//=={}' é", "::", "99999999999999999999999"]
    chance, accepted = random.Random(3), 0
    for _ in range(1500):
        try:
            encode(cpu, "".join(chance.choices(pieces, k=chance.randrange(1, 7))))
            accepted += 1
        except EventError:
            pass
    assert accepted
