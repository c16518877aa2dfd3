%include "kernel.inc"

kernel "fnclex-clear", 1000, "FNCLEX with no exception flag set"
    counts instructions, 5
    counts x87, 5
    keeps_rcx
body
    step fld1
    step fld1
    step fdivp
    step fstp st0
    step fnclex
end_body
