%include "kernel.inc"

kernel "stack-segment", 1000, "A load of SS; R14 + 64 holds the address after it"
    counts instructions, 2
    counts loads, 1
    mov [r14], ss
    lea rax, [kernel_body.after]
    mov [r14 + 64], rax
body
    mov ss, [r14]
.after:
    nop
end_body
