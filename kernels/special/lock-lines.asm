%include "kernel.inc"

kernel "lock-lines", 1000, "A locked increment of each cache line in turn"
    counts instructions, 3
    counts loads, 1
    counts stores, 1
    counts locked, 1
    xor esi, esi
body
    add esi, 64
    movzx esi, si
    lock inc dword [r14 + rsi]
end_body
