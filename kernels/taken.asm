%include "kernel.inc"

kernel "taken", 1000, "Conditional branches that are always taken"
    counts instructions, 5
    counts branches, 4
    counts conditional, 4
    counts taken, 4
    keeps_rcx
body
    step test r15, r15
    %rep 4
        step jnz short $ + 3
        int3
    %endrep
end_body
