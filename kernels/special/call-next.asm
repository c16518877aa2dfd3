%include "kernel.inc"

kernel "call-next", 1000, "A call to the next instruction"
    counts instructions, 2
    counts branches, 1
    counts taken, 1
    counts calls, 1
    counts loads, 1
    counts stores, 1
body
    call $ + 5
    pop rax
end_body
