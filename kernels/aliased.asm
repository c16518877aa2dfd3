%include "kernel.inc"

kernel "aliased", 1000, "A store, then a load 4 KiB further on"
    counts instructions, 2
    counts loads, 1
    counts stores, 1
    keeps_rcx
body
    step mov [r14], r15
    step mov rsi, [r14 + 4096]
end_body
