%include "kernel.inc"

kernel "misses", 300, "A load that has to go to memory"
    counts instructions, 3
    microcoded
    keeps_rcx
body
    step clflush [r14]
    step mfence
    step mov rsi, [r14]
end_body
