%include "kernel.inc"

kernel "snippet", 100, "A frame into which the runner puts other code"
    counts instructions, 64
    ; What the code may rely on (host/pmuvet/instructions/forms.py). A kernel before may have changed MXCSR.
    lea rbx, [r14 + 4096]
    mov rdi, rbx
    mov ecx, 512
    mov rax, 0x0000000100000001
    rep stosq
    mov dword [r14], 0x1f80
    ldmxcsr [r14]
    fld1
    fld1
    mov rsi, rbx
    mov rdi, rbx
    mov ebp, 1
body
    times 64 nop ; MAX_SNIPPET_SIZE in efi/plan/scan.h
end_body
