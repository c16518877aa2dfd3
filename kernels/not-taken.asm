%include "kernel.inc"

kernel "not-taken", 1000, "Conditional branches that are never taken"
    counts instructions, 5
    counts branches, 4
    counts conditional, 4
    counts not_taken, 4
    keeps_rcx
body
    step test r15, r15
    %rep 4
        step jz never
    %endrep
end_body

never:
    int3
