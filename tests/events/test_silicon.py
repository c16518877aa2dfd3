"""The host's encodings, held to facts that came by another way than its own lists."""

import pytest

from pmuvet.events import decode, encode
from pmuvet.events.names import matching_names
from pmuvet.plan.resolve import resolve_event
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import find_processor
from pmuvet.processors.generic import escr_of, escr_value

USER = 1 << 16

# From github.com/intel/perfmon at 6dadedf (BSD-3-Clause): the event select, and the second MSR's value.
CODES = [
    ("haswell", "offcore_response.all_data_rd.l3_hit.hitm_other_core", 0x1B7, 0x10003C0091),
    ("haswell", "cycle_activity.cycles_no_execute", 0x40004A3, None),
    ("haswell", "br_inst_exec.taken_indirect_jump_non_call_ret", 0x8488, None),
    ("broadwell", "offcore_response.pf_l2_rfo.l3_miss_local_dram.snoop_non_dram", 0x1B7, 0x2004000020),
    ("broadwell", "uops_executed_port.port_5_core", 0x2020A1, None),
    ("broadwell", "longest_lat_cache.reference", 0x4F2E, None),
    ("skylake", "offcore_response.demand_rfo.l3_hit_s.snoop_non_dram", 0x1B7, 0x2000100002),
    ("skylake", "lsd.cycles_active", 0x10001A8, None),
    ("skylake", "fp_arith_inst_retired.vector", 0xFCC7, None),
    ("icelake", "frontend_retired.latency_ge_256", 0x1C6, 0x510006),
    ("icelake", "dsb2mite_switches.count", 0x10402AB, None),
    ("icelake", "uops_executed.core_cycles_ge_1", 0x10002B1, None),
    ("sapphirerapids", "ocr.demand_data_rd.pmm", 0x12A, 0x703C00001),
    ("sapphirerapids", "uops_executed.core_cycles_ge_2", 0x20002B1, None),
    ("sapphirerapids", "rs.empty_count", 0x18407A5, None),
    ("emeraldrapids", "ocr.demand_rfo.snc_cache.hitm", 0x12A, 0x1008000002),
    ("emeraldrapids", "xq.full_cycles", 0x100012D, None),
    ("emeraldrapids", "l2_rqsts.references", 0xFF24, None),
    ("graniterapids", "mem_trans_retired.load_latency_gt_128", 0x1CD, 0x80),
    ("graniterapids", "idq.mite_cycles_any", 0x1000479, None),
    ("graniterapids", "longest_lat_cache.miss", 0x412E, None),
    ("alderlake", "l1d_pend_miss.pending_cycles", 0x1000148, None),
    ("alderlake", "fp_arith_inst_retired.vector", 0xFCC7, None),
    ("alderlake", "l2_rqsts.rfo_hit", 0xC224, None),
    ("meteorlake", "ocr.demand_data_rd.l3_hit.snoop_hitm", 0x12A, 0x10003C0001),
    ("meteorlake", "cycle_activity.cycles_l1d_miss", 0x80008A3, None),
    ("meteorlake", "cycle_activity.stalls_l3_miss", 0x60006A3, None),
    ("sierraforest", "mem_uops_retired.load_latency_gt_512", 0x5D0, 0x200),
    ("sierraforest", "br_misp_retired.cond", 0x7EC5, None),
    ("sierraforest", "dtlb_store_misses.walk_completed", 0xE49, None),
    ("clearwaterforest", "mem_uops_retired.load_latency_gt_1024", 0x5D0, 0x400),
    ("clearwaterforest", "br_inst_retired.near_indirect_or_return", 0x58C4, None),
    ("clearwaterforest", "mem_load_uops_retired.l1_miss", 0x40D1, None),
    ("lunarlake", "frontend_retired.latency_ge_16", 0x3C6, 0x601006),
    ("lunarlake", "idq.dsb_cycles_ok", 0x8000879, None),
    ("lunarlake", "uops_retired.stalls", 0x18002C2, None),
    ("arrowlake", "frontend_retired.l1i_miss", 0x3C6, 0x12),
    ("arrowlake", "br_inst_retired.cond_taken_fwd", 0x100000000C4, None),
    ("arrowlake", "cpu_clk_unhalted.pause_inst", 0x10440EC, None),
    ("pantherlake", "mem_trans_retired.load_latency_gt_128", 0x1CD, 0x80),
    ("pantherlake", "offcore_requests_outstanding.cycles_with_demand_code_rd", 0x1000220, None),
    ("pantherlake", "uops_executed.cycles_ge_1", 0x10001B1, None),
]

# The bits that a Pentium 4's ESCRs drop, by block of counters and ESCR select (VirtualBox's CPU profiles).
DROPPED = {
    (0, 0): 0x61FC0000,
    (0, 1): 0x71FE01F0,
    (0, 3): 0x0FFFF1E0,
    (0, 5): 0x71FE01F0,
    (0, 6): 0x40000000,
    (1, 0): 0x61FF81E0,
    (1, 1): 0x61F801F0,
    (1, 2): 0x71FE01F0,
    (2, 3): 0x71C001F0,
    (2, 5): 0x61FE01F0,
    (3, 0): 0x7FFFFFFF,
    (3, 1): 0x700001F0,
    (3, 4): 0x71FE01F0,
    (3, 5): 0x61F001F0,
    (3, 6): 0x71FF01F0,
}


@pytest.mark.parametrize(("cpu", "name", "select", "second"), CODES)
def test_a_name_has_intels_code(cpu, name, select, second):
    event = encode(cpu, name)
    assert (event.plan_value, next(iter(event.extra.values()), None)) == (select | USER, second)


def test_no_event_goes_to_an_escr_that_drops_its_bits():
    prescott = find_processor("prescott")
    names = [*matching_names(prescott, []), *generic_events(prescott)]
    assert len(names) > 200
    for name in names:
        event = resolve_event(name, prescott, ["user"])
        assert 0 < len(event.general) <= 6, name
        for counter in event.general:
            assert not escr_value(event.code) & DROPPED.get(escr_of(event.code, counter)[:2], 0), name


@pytest.mark.parametrize("name", ["b2b_cycles:BIT1", "bnr:BIT0", "snoop:BIT2", "response:BIT8"])
def test_a_bus_event_takes_the_fsb_escr(name):
    event = encode("prescott", name)
    assert event.fields["escr_select"] == encode("prescott", "cycles").fields["escr_select"]
    assert "libpfm4 gives ESCR select 3" in event.notes[0]
    assert decode("prescott", event.value).shortest == name
