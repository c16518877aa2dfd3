%include "kernel.inc"

kernel "rdpmc", 1000, "RDPMC of the counter named at R14, stored at R14 + 8"
    counts instructions, 4
    counts loads, 1
    counts stores, 2
body
    mov ecx, [r14]
    rdpmc
    mov [r14 + 8], eax
    mov [r14 + 12], edx
end_body
