"""What an event should count, as a sum of what kernels declare, by the description in its maker's list."""

import re

from pmuvet.processors.catalogue import Processor

QUANTITIES = {
    name: quantity
    for quantity, event, masks in (
        ("instructions", "INST_RETIRED", "ANY ANY_P PREC_DIST"),
        ("branches", "BR_INST_RETIRED", "ALL_BRANCHES ALL_BRANCHES_PEBS"),
        ("conditional", "BR_INST_RETIRED", "COND CONDITIONAL JCC"),
        ("taken", "BR_INST_RETIRED", "NEAR_TAKEN"),
        ("not_taken", "BR_INST_RETIRED", "COND_NTAKEN NOT_TAKEN"),
        ("calls", "BR_INST_RETIRED", "NEAR_CALL CALL"),
        ("returns", "BR_INST_RETIRED", "NEAR_RETURN RETURN"),
        ("far", "BR_INST_RETIRED", "FAR_BRANCH"),
        ("loads", "MEM_INST_RETIRED", "ALL_LOADS LOADS"),
        ("loads", "MEM_UOPS_RETIRED", "ALL_LOADS"),
        ("stores", "MEM_INST_RETIRED", "ALL_STORES STORES"),
        ("stores", "MEM_UOPS_RETIRED", "ALL_STORES"),
    )
    for name in (f"{event}.{mask}" for mask in masks.split())
}
"""The kernel's quantity that each of Intel's events should equal, whatever its code on a core."""

_FLOATING = [f"fp_{width}_{each}" for width in ("scalar", 128, 256, 512) for each in ("double", "single")]
"""By the bits of the unit mask of FP_ARITH_INST_RETIRED."""
_FLOATING_EVENTS = ("FP_ARITH_INST_RETIRED.", "FP_ARITH_OPS_RETIRED.")

# AMD's FLOPs are elements, and a multiply-add is two. Its other floating-point events count ops, and no
# definition says how many an instruction has, nor whether those of x87 are among them.
_PRECISIONS = {"SP": ("single", 32), "DP": ("double", 64)}
_ALL_FLOPS = "+".join(
    f"fp_scalar_{name}" + "".join(f"+{width // bits}*fp_{width}_{name}" for width in (128, 256, 512))
    for name, bits in _PRECISIONS.values()
)
_KINDS_OF_FLOPS = {"ADD_SUB": "add", "MULT": "multiply", "DIV": "divide", "MAC": "fma", "MULT_ADD": "fma"}
_FLOPS = re.compile(rf"FP_RET_SSE_AVX_OPS\.(?:([SD]P)_)?({'|'.join(_KINDS_OF_FLOPS)})_FLOPS")
"""Only the first Zen tells the precisions apart. Zen 5's masks for one format name no kind of arithmetic."""

_MEANINGS = {
    r"BR_INST_RETIRED\.(COND_TAKEN|TAKEN_JCC)": "conditional-not_taken",
    r"BR_INST_RETIRED\.(INDIRECT|NON_RETURN_IND|NEAR_INDIRECT|ALL_NEAR_IND)": "indirect_jumps+indirect_calls",
    r"BR_INST_RETIRED\.(NEAR_)?(INDIRECT|IND)_CALL": "indirect_calls",
    r"BR_INST_RETIRED\.(NEAR_)?(INDIRECT|IND)_JMP": "indirect_jumps",
    r"BR_INST_RETIRED\.(REL|NEAR_(REL|DIR|DIRECT))_CALL": "calls-indirect_calls",
    r"BR_INST_RETIRED\.NEAR_RET": "returns",
    r"MEM_(INST|UOPS)_RETIRED\.LOCK_LOADS": "locked",
    r"MEM_(INST|UOPS)_RETIRED\.SPLIT_LOADS": "split_loads",
    r"MEM_(INST|UOPS)_RETIRED\.SPLIT_STORES": "split_stores",
    r"EX_RET_BRN_TKN": "taken+far",
    r"EX_RET_BRN_FAR": "far",
    r"FP_RET_SSE_AVX_OPS\.ALL": _ALL_FLOPS,
    r"BR_MISP_RETIRED\.ALL_BRANCHES|EX_RET_BRN_MISP": "mispredicts",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L1_MISS": "l1_misses",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L2_MISS": "l2_misses",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L3_MISS": "l3_misses",
    r"DTLB_LOAD_MISSES\.WALK_COMPLETED": "tlb_misses",
}


def has_mask_of_bits(name: str, processor: Processor) -> bool:
    """Whether the event counts all that the single bits of its unit mask count."""
    return not any(re.fullmatch(names, name.upper()) for names in processor.facts.masks_not_bits)


def meaning_of(name: str, umask: int) -> str | None:
    """Such as `conditional-not_taken` or `fp_scalar_double+2*fp_128_double`."""
    name = name.upper()
    if name.startswith(_FLOATING_EVENTS):
        return "+".join(each for bit, each in enumerate(_FLOATING) if umask >> bit & 1) or None
    if flops := _FLOPS.fullmatch(name):
        precisions = [_PRECISIONS[flops[1]]] if flops[1] else _PRECISIONS.values()
        return "+".join(f"{_KINDS_OF_FLOPS[flops[2]]}_flops_{each}" for each, _ in precisions)
    found = (meaning for names, meaning in _MEANINGS.items() if re.fullmatch(names, name))
    return QUANTITIES.get(name) or next(found, None)
