%include "kernel.inc"

kernel "x87", 1000, "x87 arithmetic that raises no exception"
    counts instructions, 4
    counts x87, 4
    keeps_rcx
body
    step fld1
    step fld1
    step faddp
    step fstp st0
end_body
