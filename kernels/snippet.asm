%include "kernel.inc"

kernel "snippet", 100, "A frame into which the runner puts other code"
    counts instructions, 64
    ; What the code may rely on (host/pmuvet/instructions/forms.py).
    lea rbx, [r14 + 4096]
    mov rax, 0x3f803f803f803f80 ; a normal number, not far from 1, in each vector format
    xor edx, edx
%assign offset 0
%rep 8
    mov [rbx + offset], rax
    mov [r14 + offset], rdx
    %assign offset offset + 8
%endrep
    mov rsi, rbx
    mov rdi, rbx
    mov ebp, 1
body
    times 64 nop ; MAX_SNIPPET_SIZE in runner/plan/scan.h
end_body
