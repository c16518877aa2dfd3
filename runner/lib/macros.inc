; What every nasm file of either machine begins with.

bits 64
default rel

section .note.GNU-stack noalloc noexec nowrite progbits
section .text

%macro function 1
    global %1:function hidden
%1:
%endmacro

%macro push_all 1-*
    %rep %0
        push %1
        %rotate 1
    %endrep
%endmacro

; Takes the registers in the order in which they were pushed.
%macro pop_all 1-*
    %rep %0
        %rotate -1
        pop %1
    %endrep
%endmacro

%define push_callee_saved push_all rbx, rbp, r12, r13, r14, r15
%define pop_callee_saved pop_all rbx, rbp, r12, r13, r14, r15

; handle_in_c FUNCTION: a whole interrupt handler of the stick's, which calls FUNCTION(cpu, frame). The Cpu's
; address lies above the processor's frame.
%macro handle_in_c 1
    push_all rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    lea rsi, [rsp + 9 * 8]
    mov rdi, [rsi + FRAME_SIZE]
    cld
    call %1
    pop_all rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    iretq
%endmacro

; call_set_up REGISTER: calls a kernel's set-up code, in the state that docs/kernels.md promises whatever ran
; before. A file that uses this has `initial_state` once.
%macro call_set_up 1
    extern xsave_is_on
    cmp byte [xsave_is_on], 0
    je %%no_xsave
    mov eax, VECTOR_STATES
    xor edx, edx
    xrstor64 [initial_image]
    jmp %%restored
%%no_xsave:
    fxrstor64 [initial_image]
%%restored:
    mov rdi, r14
    mov rsi, r14
    mov rbp, r14
    call %1
%endmacro

; x87, SSE, AVX and the three parts of AVX-512, which end within so many bytes. XRSTOR takes those that XCR0
; has, and with a header of zeros initialises them, but for MXCSR, which it loads (SDM volume 1, 13.8.1).
%define VECTOR_STATES 0xe7
%define VECTOR_STATES_SIZE 2688

%macro initial_state 0
    section .rodata align=64
initial_image:
    dw 0x37f ; the x87 control word
    times 22 db 0
    dd 0x1f80 ; MXCSR
    times VECTOR_STATES_SIZE - ($ - initial_image) db 0
%endmacro
