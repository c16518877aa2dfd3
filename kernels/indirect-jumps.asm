%include "kernel.inc"

kernel "indirect-jumps", 1000, "Two jumps through registers, and a direct one"
    counts instructions, 3
    counts branches, 3
    counts taken, 3
    also_counts indirect_jumps, 2
    band mispredicts, 0, 0.1
    keeps_rcx
    lea rsi, [kernel_body.second]
    lea rdi, [kernel_body.third]
body
    step jmp rsi
    int3
.second:
    step jmp rdi
    int3
.third:
    step jmp .done
    int3
.done:
end_body
