%include "kernel.inc"

kernel "rep-stos", 1000, "REP STOSQ of 512 aligned bytes"
    counts instructions, 3
    microcoded
body
    step mov ecx, 64
    step mov rdi, r14
    step rep stosq
end_body
