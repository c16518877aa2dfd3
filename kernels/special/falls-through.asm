%include "kernel.inc"

kernel "falls-through", 1000, "A branch that is never taken; R14 holds its address"
    counts instructions, 3
    counts branches, 1
    counts conditional, 1
    counts not_taken, 1
    lea rax, [kernel_body.branch]
    mov [r14], rax
body
    test r14, r14
    nop
.branch:
    jz kernel_body
end_body
