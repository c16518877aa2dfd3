%include "chase.inc"

kernel "chase-pages", 1000, "A chase of pointers over more pages than the TLBs hold"
    band tlb_misses, 0.25, 1.1
    chase CHASE_PAGES, 4096 + 64
