%include "kernel.inc"

kernel "interrupts", 1000, "A software interrupt; its handler, in ring 0, is a lone IRET"
    counts instructions, 1
    counts branches, 1
    counts far, 1
    user_only
    microcoded
    keeps_rcx
body
    step int 0x80
end_body
