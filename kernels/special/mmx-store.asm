%include "kernel.inc"

kernel "mmx-store", 1000, "A store of an MMX register"
    counts instructions, 1
    counts stores, 1
body
    movq [r14], mm0
end_body
