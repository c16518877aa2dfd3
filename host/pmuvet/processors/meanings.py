"""What an event should count, as a sum of what kernels declare, by the description in its maker's list."""

import functools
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

_MASK_BITS = {
    r"FP_ARITH_(INST|OPS)_RETIRED": [
        f"fp_{width}_{each}" for width in ("scalar", 128, 256, 512) for each in ("double", "single")
    ],
    r"FP_ARITH_INST_RETIRED2": [f"fp_{width}_half" for width in ("scalar", "complex", 128, 256, 512)],
}
"""What each bit of these events' unit masks selects."""
_MASK_NAMES = {
    r"SCALAR_(DOUBLE|SINGLE|HALF)": r"fp_scalar_\1",
    r"COMPLEX_SCALAR_HALF": r"fp_complex_half",
    r"(\d+)B_PACKED_(DOUBLE|SINGLE|HALF)": r"fp_\1_\2",
    r"SCALAR": r"fp_(scalar|complex)_.*",
    r"VECTOR|PACKED": r"fp_[0-9]+_.*",
    r"VECTOR_(\d+)B": r"fp_\1_.*",
    r"(DOUBLE|SINGLE)": r"fp_.*_\1",
    r"4_FLOPS": r"fp_(128_single|256_double)",
    r"8_FLOPS": r"fp_(256_single|512_double)",
}
"""Which of those bits the name of a unit mask claims."""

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


def listed_meanings(processor: Processor, name: str, code: int) -> tuple[str | None, str | None]:
    """What an event counts by its code, and what its name claims if that is something else.

    The two are separate claims of a list. Each is such as `conditional-not_taken`.
    """
    table, layout = processor.makers_events, processor.layout
    same_event = table.with_code(layout.code(code))
    twins, by_name = same_event.get(code, []), _named_meaning(name.upper())
    families = dict.fromkeys(own[0].name.partition(".")[0] for own in same_event.values())
    bits, mask = next(filter(None, map(_mask_bits, families)), None), layout.wide_mask(code)
    if bits and not mask >> len(bits) and not code & layout.bits(*layout.filters):
        by_code = "+".join(each for bit, each in enumerate(bits) if mask >> bit & 1) or None
    else:
        meanings = [_named_meaning(each.name.upper()) for each in twins]
        by_code = by_name if by_name and by_name in meanings else next(filter(None, meanings), None)
    if not by_code or not by_name:
        return by_code or (None if twins else by_name), None
    # A core without vectors of 512 bits ignores their bits, and its list may set them or not.
    has_512 = any("512B" in each for each in table.families.get(name.upper().partition(".")[0], ()))
    own, claimed = (
        {term for term in each.split("+") if has_512 or "512" not in term} for each in (by_code, by_name)
    )
    return by_code, None if own == claimed else by_name


def _mask_bits(event: str) -> list[str] | None:
    return next((bits for names, bits in _MASK_BITS.items() if re.fullmatch(names, event.upper())), None)


@functools.cache
def _named_meaning(name: str) -> str | None:
    event, _, mask = name.partition(".")
    if bits := _mask_bits(event):
        matches = ((re.fullmatch(names, mask), claim) for names, claim in _MASK_NAMES.items())
        claim = next((match.expand(claim).lower() for match, claim in matches if match), "")
        return "+".join(each for each in bits if re.fullmatch(claim, each)) or None
    if flops := _FLOPS.fullmatch(name):
        precisions = [_PRECISIONS[flops[1]]] if flops[1] else _PRECISIONS.values()
        return "+".join(f"{_KINDS_OF_FLOPS[flops[2]]}_flops_{each}" for each, _ in precisions)
    found = (meaning for names, meaning in _MEANINGS.items() if re.fullmatch(names, name))
    return QUANTITIES.get(name) or next(found, None)
