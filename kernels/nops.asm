%include "kernel.inc"

kernel "nops", 1000, "Single-byte NOPs: the control for other instructions"
    counts instructions, 4
    keeps_rcx
body
    %rep 4
        step nop
    %endrep
end_body
