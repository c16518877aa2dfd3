%include "kernel.inc"

kernel "fnclex-set", 1000, "FNCLEX with an exception flag set, which AMD counts twice"
    counts instructions, 5
    counts x87, 5
    keeps_rcx
body
    step fld1
    step fldz
    step fdivp ; masked: it only sets the flag
    step fstp st0
    step fnclex
end_body
