%include "kernel.inc"

kernel "locked", 1000, "A locked add on a line that the siblings share"
    counts instructions, 2
    counts locked, 1
    counts loads, 1
    counts stores, 1
    keeps_rcx
body
    step mov esi, 1
    step lock xadd [r10], rsi
end_body
