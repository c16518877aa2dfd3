"""What an event should count, as a sum of what kernels declare, by the description in its maker's list."""

import re

from pmuvet.processors.rules import QUANTITIES

_FLOATING = [f"fp_{width}_{each}" for width in ("scalar", 128, 256, 512) for each in ("double", "single")]
"""By the bits of the unit mask of FP_ARITH_INST_RETIRED."""
_FLOATING_EVENTS = ("FP_ARITH_INST_RETIRED.", "FP_ARITH_OPS_RETIRED.")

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
    r"BR_MISP_RETIRED\.ALL_BRANCHES|EX_RET_BRN_MISP": "mispredicts",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L1_MISS": "l1_misses",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L2_MISS": "l2_misses",
    r"MEM_LOAD(_UOPS)?_RETIRED\.L3_MISS": "l3_misses",
    r"DTLB_LOAD_MISSES\.WALK_COMPLETED": "tlb_misses",
}


def meaning_of(name: str, umask: int) -> str | None:
    """Such as `conditional-not_taken`."""
    name = name.upper()
    if name.startswith(_FLOATING_EVENTS):
        return "+".join(each for bit, each in enumerate(_FLOATING) if umask >> bit & 1) or None
    found = (meaning for names, meaning in _MEANINGS.items() if re.fullmatch(names, name))
    return QUANTITIES.get(name) or next(found, None)
