%include "kernel.inc"

kernel "divides", 1000, "Integer divides, unsigned and signed"
    counts instructions, 6
    also_counts divides, 2
    mov ebx, 7
body
    step mov eax, r15d
    step xor edx, edx
    step div ebx
    step mov rax, r15
    step cqo
    step idiv rbx
end_body
