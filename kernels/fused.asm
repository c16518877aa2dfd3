%include "kernel.inc"

kernel "fused", 1000, "Compares and branches that cores fuse into one operation"
    counts instructions, 6
    counts branches, 3
    counts conditional, 3
    counts not_taken, 3
    keeps_rcx
    xor esi, esi
body
    %rep 3
        step cmp r15, rsi
        step je never
    %endrep
end_body

never:
    int3
