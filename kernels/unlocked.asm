%include "kernel.inc"

kernel "unlocked", 1000, "The same add without its lock"
    counts instructions, 2
    counts loads, 1
    counts stores, 1
    keeps_rcx
body
    step mov esi, 1
    step xadd [r10], rsi
end_body
