"""What an encoding tells the plan's compiler."""

import subprocess
import sys

import pytest

from pmuvet.events import decode, encode
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import load_processors


@pytest.mark.parametrize(
    ("cpu", "text", "wanted"),
    [
        ("skylake", "inst_retired", {"general": None, "fixed": 0, "counts": "instructions"}),
        ("skylake", "inst_retired:c=1", {"fixed": None, "counts": None}),
        ("skylake", "inst_retired:prec_dist", {"general": (1,), "fixed": None, "precise": True}),
        ("sandybridge", "r01c0", {"general": (1,), "alone": True, "plan_value": 0x101C0}),
        ("ivybridge", "r01c0", {"general": (1,), "alone": False}),
        ("icelake", "inst_retired:prec_dist", {"general": (), "fixed": 0}),
        ("haswell", "mem_uops_retired:all_loads", {"general": (0, 1, 2, 3), "counts": "loads"}),
        ("haswell", "r00c0:intxcp", {"general": (2,), "fixed": None}),
        ("haswell", "unhalted_reference_cycles", {"general": (), "fixed": 2}),
        ("skylake", "mem_trans_retired:load_latency:ldlat=9", {"extra": {0x3F6: 9}}),
        ("skylake", "r01b7", {"extra": {}, "qualified": "r01b7:k=0:u=1"}),
        ("core2", "rs_uops_dispatched_cycles", {"general": (0,), "precise": False}),
        ("core2", "r77fe", {"general": None, "precise": True}),
        ("spr", "topdown:backend_bound_slots", {"value": 0x5102A4, "fixed": None}),
        ("glm", "cpu_clk_unhalted:ref", {"value": 0x51013C, "fixed": None}),
        ("snb", "llc_misses", {"value": 0x51412E}),
        ("zen2", "r00c4", {"counts": None, "fixed": None, "precise": False}),
        ("amd64_fam15h_interlagos", "cpu_clk_unhalted", {"general": (0, 1, 2)}),
        ("prescott", "global_power_events:running", {"general": (0, 2, 3), "plan_value": 0x260002040000C000}),
        ("prescott", "page_walk_type:dtmiss", {"general": (0, 2, 3)}),
        ("prescott", "uops_retired:nbogus", {"general": (12, 13, 14, 15, 16, 17)}),
    ],
)
def test_constraints(cpu, text, wanted):
    found = encode(cpu, text)
    assert {key: getattr(found, key) for key in wanted} == wanted


@pytest.mark.parametrize("processor", load_processors(), ids=lambda processor: processor.name)
def test_a_plans_own_instruction_event_is_known(processor):
    code = generic_events(processor)["instructions"].code
    found = encode(processor.name, hex(code), "k")
    assert found.counts == "instructions"
    has_names = processor.table or processor.pmu or processor.driver == "intel"
    assert decode(processor.name, found.plan_value).unnamed == (0 if has_names else code)


def test_only_libpfm4s_names_need_the_library():
    script = """
from pmuvet.events import EventError, encode
from pmuvet.events.libpfm import _binding
_binding.LIBRARY = "libpfm-absent.so"
print(encode("sandybridge", "r01c0").general, encode("sandybridge", "inst_retired.any").fixed)
try:
    encode("sandybridge", "tlb_access:stlb_hit")
except EventError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("(1,) 0\n")
    assert "it is in the package libpfm4" in done.stdout
