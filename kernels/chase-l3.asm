%include "chase.inc"

kernel "chase-l3", 1000, "A chase of pointers that misses level 2, and fits level 3"
    band l1_misses, 0.25, 1.1
    band l2_misses, 0.25, 1.1
    chase CHASE_L3, 64
