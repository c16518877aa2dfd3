%include "kernel.inc"

kernel "call-further", 1000, "A call over one byte"
    counts instructions, 2
    counts branches, 1
    counts taken, 1
    counts calls, 1
    counts loads, 1
    counts stores, 1
body
    call $ + 6
    int3
    pop rax
end_body
