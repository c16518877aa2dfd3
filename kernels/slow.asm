%include "kernel.inc"

kernel "slow", 1000, "One division among 16 quick instructions, for sampling bias"
    counts instructions, 14
    also_counts divides, 1
    keeps_rcx
    mov ebx, 7
body
    step xor edx, edx
    step mov rax, r14
    step div rbx
    %rep 11
        step add rsi, 1
    %endrep
end_body unfused
