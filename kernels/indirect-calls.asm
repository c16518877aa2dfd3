%include "kernel.inc"

kernel "indirect-calls", 1000, "Three calls through a register, and their returns"
    counts instructions, 6
    counts branches, 6
    counts taken, 6
    counts calls, 3
    counts returns, 3
    counts loads, 3
    counts stores, 3
    also_counts indirect_calls, 3
    keeps_rcx
    lea rsi, [subroutine]
body
    call rsi
    call rsi
    call rsi
end_body
subroutine:
    ret
