; A chase of pointers: each load's address waits for the load before it, and no line comes again before all
; the others have. The runner sizes the memory from CPUID (runner/measure/chase.c).

%include "kernel.inc"

%assign CHASE_L1 1
%assign CHASE_L2 2
%assign CHASE_L3 3
%assign CHASE_MEMORY 4
%assign CHASE_PAGES 5

; chase REACH, STRIDE. The index goes from N to 5N + 1, which visits every value below a power of two.
%macro chase 2
    %assign KERNEL_FLAGS KERNEL_FLAGS | %1 << 4
    counts instructions, 4
    counts loads, 1
    keeps_rcx
    mov rbx, [chase_memory]
    mov rbp, [chase_mask]
    test rbx, rbx
    cmovz rbx, r14
    %if %1 <= CHASE_L2
        ; These are to hit, so every line is fetched first.
        mov rsi, rbp
    %%fetch:
        imul rdi, rsi, %2
        mov rax, [rbx + rdi]
        dec rsi
        jns %%fetch
    %endif
    ; Each window goes on from where the one before stopped.
    ; Finding that place takes the same work for any number of turns, since a counter with a gate of its own may
    ; be on already. For each bit of the turns, N goes to RAX * N + RDX, which is twice as far as for the last.
    mov rsi, [r10 + 64 * %1]
    mov rdi, rsi
    mov eax, 5
    mov edx, 1
    mov r8, r15
    mov ecx, 64
%%skip:
    mov r9, rdi
    imul r9, rax
    add r9, rdx
    shr r8, 1
    cmovc rdi, r9
    lea r9, [rax + 1]
    imul rdx, r9
    imul rax, rax
    loop %%skip
    mov [r10 + 64 * %1], rdi
    body
    step lea rsi, [5 * rsi + 1]
    step and rsi, rbp
    step imul rdi, rsi, %2
    step add rsi, [rbx + rdi]
    end_body
    align 8
chase_memory: dq 0
chase_mask: dq 7
%endmacro
