"""What plans say of AMD's floating-point events, and of unit masks that are no bits."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_fields
from pmuvet.plan.checks import load_experiments
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.subjects import subjects
from pmuvet.processors.catalogue import find_processor, load_processors

FLOPS = "fp_ret_sse_avx_ops.all"


def line(cpu, name):
    (text,) = subjects([name], find_processor(cpu))
    return parse_fields(text.replace(" -- ", " "))


@pytest.fixture
def groups(tmp_path):
    def compile_groups(text, events=FLOPS):
        path = tmp_path / "mine.toml"
        path.write_text(f'cpus = "zen5"\nevents = "{events}"\nkernels = "fma-256-single"\n{text}')
        plan = compile_plan(load_experiments([path]), load_processors()).splitlines()
        return [parse_fields(each) for each in plan if each.startswith("group ")]

    return compile_groups


@pytest.mark.parametrize("cpu", ["zen1", "zen2", "milan", "zen4", "zen5"])
def test_flops_take_an_even_counter_and_a_batch_of_their_own(cpu):
    fields = line(cpu, FLOPS)
    assert (fields["counter"], fields["alone"]) == ("0..4:2", "1")
    assert "16*fp_512_single" in fields["quantity"] and "+2*fp_128_double" in fields["quantity"]
    assert "alone" not in line(cpu, "ex_ret_instr")


@pytest.mark.parametrize(("cpu", "merged"), [("hygon", True), ("zen6", True), ("k10", False)])
def test_a_raw_code_with_a_threshold_is_merged_too(cpu, merged):
    assert (line(cpu, "r1000f03")["counter"] == "0..4:2") == merged


def test_an_odd_counter_is_refused_unless_forced(groups):
    with pytest.raises(UsageError, match=r"counter 1 cannot take .* an even counter, with Merge on the next"):
        groups("counters = [1]")
    assert groups("counters = [1]\nforce = true")[0]["counter"] == "1"


def test_other_events_keep_off_the_merge_counter(groups):
    assert groups('counters = [0]\nalso = [{ event = "cycles" }]')[0]["also"].startswith("self:2:")
    assert groups(f'counters = [1]\nalso = [{{ event = "{FLOPS}" }}]', "cycles")[0]["also"].startswith(
        "self:2:"
    )
    with pytest.raises(UsageError, match="on counter 2 needs counter 3 for Merge"):
        groups('counters = [2]\nalso = [{ event = "cycles", counter = 3 }]')


@pytest.mark.parametrize(
    ("cpu", "name", "quantity"),
    [
        ("zen1", "fp_ret_sse_avx_ops.dp_mult_add_flops", "fma_flops_double"),
        ("zen1", "fp_ret_sse_avx_ops.sp_mult_flops", "multiply_flops_single"),
        ("zen2", "fp_ret_sse_avx_ops.add_sub_flops", "add_flops_single+add_flops_double"),
        ("zen5", "fp_ret_sse_avx_ops.div_flops", "divide_flops_single+divide_flops_double"),
        ("zen4", "fp_ret_sse_avx_ops.bfloat_mac_flops", None),
        ("zen5", "fp_ret_sse_avx_ops.scalar_single_flops", None),
        ("zen4", "fp_ops_retired_by_type.scalar_add", None),
    ],
)
def test_only_a_definition_gives_a_quantity(cpu, name, quantity):
    assert line(cpu, name).get("quantity") == quantity


@pytest.mark.parametrize(
    ("cpu", "name", "mask"),
    [
        ("zen4", "fp_ops_retired_by_type.scalar_mul", None),
        ("zen4", "fp_pack_ops_retired.fp128_add", None),
        ("zen5", "sse_avx_ops_retired.mmx_all", None),
        ("zen5", "packed_int_op_type.int256_cmp", None),
        ("zen5", "fp_ret_sse_avx_ops.packed_single_flops", None),
        ("zen5", FLOPS, "0xf"),
        ("zen4", "fp_ops_retired_by_width.all", "0x3f"),
        ("skymont", "MISC_RETIRED2.KEYLOCKER_MISS", None),
        ("skymont", "BR_INST_RETIRED.COND", None),
        ("lunarlake", "BR_MISP_RETIRED.COND_TAKEN_COST", None),
        ("icelake", "BR_INST_RETIRED.COND", "0x11"),
    ],
)
def test_a_mask_is_claimed_only_if_it_is_made_of_bits(cpu, name, mask):
    assert line(cpu, name).get("mask") == mask
