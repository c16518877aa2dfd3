%include "kernel.inc"

kernel "far-returns", 1000, "A far return within one ring"
    counts instructions, 5
    counts branches, 1
    counts far, 1
    microcoded
    keeps_rcx
body
    step mov esi, cs
    step push rsi
    step lea rsi, [.returned]
    step push rsi
    step retfq
    int3
.returned:
end_body
