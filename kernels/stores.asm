%include "kernel.inc"

kernel "stores", 1000, "Aligned 8-byte stores to three cache lines"
    counts instructions, 3
    counts stores, 3
    keeps_rcx
body
    %assign line 0
    %rep 3
        step mov [r14 + 64 * line], r15
        %assign line line + 1
    %endrep
end_body
