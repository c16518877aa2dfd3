%include "kernel.inc"

kernel "fences", 1000, "SFENCE and MFENCE, which NetBurst counts twice"
    counts instructions, 2
    microcoded
    keeps_rcx
body
    step sfence
    step mfence
end_body
