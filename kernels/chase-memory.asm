%include "chase.inc"

kernel "chase-memory", 1000, "A chase of pointers that misses every cache"
    band l1_misses, 0.25, 1.1
    band l2_misses, 0.25, 1.1
    band l3_misses, 0.25, 1.1
    chase CHASE_MEMORY, 64
