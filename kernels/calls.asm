%include "kernel.inc"

kernel "calls", 1000, "A direct and an indirect near call, and their returns"
    counts instructions, 4
    counts branches, 4
    counts taken, 4
    counts calls, 2
    counts returns, 2
    counts loads, 2
    counts stores, 2
    also_counts indirect_calls, 1
    keeps_rcx
    lea rsi, [callee]
body
    call callee
    call rsi
end_body

callee:
    ret
