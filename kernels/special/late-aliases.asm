%include "kernel.inc"

kernel "late-aliases", 1000, "A load passes a store whose address comes late, and now and then is the same"
    counts instructions, 8
    counts loads, 1
    counts stores, 1
    keeps_rcx
    rdtsc
    mov esi, eax
    mov rbx, 6364136223846793005
body
    imul rsi, rbx
    inc rsi
    mov rax, rsi
    imul rax, rbx
    shr rax, 58 ; 0 in one turn of 64, which is meant to be too seldom for a core to learn to wait
    mov [r14 + 8 * rax], rsi
    mov rdi, [r14]
    add rbp, rdi
end_body
