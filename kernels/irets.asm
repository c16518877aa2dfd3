%include "kernel.inc"

kernel "irets", 1000, "An IRET within one ring"
    counts instructions, 10
    counts branches, 1
    counts far, 1
    microcoded
    keeps_rcx
body
    step mov rdi, rsp
    step mov esi, ss
    step push rsi
    step push rdi
    step pushfq
    step mov esi, cs
    step push rsi
    step lea rsi, [.returned]
    step push rsi
    step iretq
    int3
.returned:
end_body
