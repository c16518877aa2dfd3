%include "chase.inc"

kernel "chase-l1", 1000, "A chase of pointers that stays in the level 1 cache"
    band l1_misses, 0, 0.1
    band l2_misses, 0, 0.1
    band l3_misses, 0, 0.1
    band tlb_misses, 0, 0.1
    chase CHASE_L1, 64
