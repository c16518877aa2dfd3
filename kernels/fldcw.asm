%include "kernel.inc"

kernel "fldcw", 1000, "FLDCW, which NetBurst counts twice"
    counts instructions, 2
    counts x87, 2
    counts loads, 2
    keeps_rcx
    fnstcw [r14]
body
    %rep 2
        step fldcw [r14]
    %endrep
end_body
