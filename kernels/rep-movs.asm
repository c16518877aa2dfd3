%include "kernel.inc"

kernel "rep-movs", 1000, "REP MOVSB of 1 to 256 bytes, at every alignment"
    counts instructions, 7
    microcoded
body
    step movzx ecx, r15b
    step inc ecx
    step mov edi, r15d
    step and edi, 63
    step lea rdi, [r14 + rdi + 4096]
    step mov rsi, r14
    step rep movsb
end_body
