%include "kernel.inc"

kernel "plain-load", 1000, "As stack-segment, with a load of AX"
    counts instructions, 2
    counts loads, 1
    mov [r14], ss
    lea rax, [kernel_body.after]
    mov [r14 + 64], rax
body
    mov ax, [r14]
.after:
    nop
end_body
