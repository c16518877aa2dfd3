%include "kernel.inc"

kernel "long", 40, "A turn of 250 instructions, for counts in the billions"
    counts instructions, 248
    keeps_rcx
body
    times 248 nop
end_body
