%include "kernel.inc"

kernel "long", 40, "A turn of 150 instructions, for counts in the billions"
    counts instructions, 148
    keeps_rcx
body
    times 148 nop
end_body
