%include "kernel.inc"

kernel "mmx-add", 1000, "An add of two MMX registers"
    counts instructions, 1
body
    paddd mm0, mm1
end_body
