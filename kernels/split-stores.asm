%include "kernel.inc"

kernel "split-stores", 1000, "Stores that cross a cache line"
    counts instructions, 3
    counts stores, 3
    also_counts split_stores, 3
    keeps_rcx
body
    step mov [r14 + 60], rsi
    step mov [r14 + 188], rsi
    step mov [r14 + 316], rsi
end_body
