%include "kernel.inc"

kernel "two-loops", 1000, "Two inner loops; R14 holds the second's address"
    counts instructions, 8004
    counts branches, 4000
    counts conditional, 4000
    counts taken, 3998
    counts not_taken, 2
    counts stores, 1
body
    lea rax, [.second]
    mov [r14], rax
    mov ecx, 1000
.first:
    dec ecx
    jnz .first
    mov ecx, 3000
.second:
    dec ecx
    jnz .second
end_body
