%include "kernel.inc"

kernel "control-register", 1000, "Reads of CR0, which only ring 0 may do"
    counts instructions, 2
    privileged
    keeps_rcx
body
    %rep 2
        step mov rsi, cr0
    %endrep
end_body
