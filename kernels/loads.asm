%include "kernel.inc"

kernel "loads", 1000, "Aligned 8-byte loads from four cache lines"
    counts instructions, 4
    counts loads, 4
    keeps_rcx
body
    %assign line 0
    %rep 4
        step mov rsi, [r14 + 64 * line]
        %assign line line + 1
    %endrep
end_body
