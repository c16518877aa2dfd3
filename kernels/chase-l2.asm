%include "chase.inc"

kernel "chase-l2", 1000, "A chase of pointers that misses level 1 and stays in level 2"
    band l1_misses, 0.25, 1.1
    band l3_misses, 0, 0.25
    chase CHASE_L2, 64
