%include "kernel.inc"

kernel "split-loads", 1000, "Loads that cross a cache line"
    counts instructions, 2
    counts loads, 2
    also_counts split_loads, 2
    keeps_rcx
body
    step mov rsi, [r14 + 60]
    step mov rdi, [r14 + 188]
end_body
