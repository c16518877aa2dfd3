%include "kernel.inc"

kernel "branches", 1000, "A jump, and conditional branches taken and not taken"
    counts instructions, 4
    counts branches, 3
    counts conditional, 2
    counts taken, 2
    counts not_taken, 1
    keeps_rcx
body
    ; Each taken branch skips a byte: some cores do not count a branch to the next instruction.
    step jmp .jumped
    int3
.jumped:
    step test r15, r15
    step jz .never
    step jnz .taken
.never:
    int3
.taken:
end_body
