%include "kernel.inc"

kernel "faults", 1000, "An instruction that faults and never retires; ring 0 steps over it"
    also_counts faults, 1
    user_only
    microcoded
    keeps_rcx
body
    int 0x81
end_body
