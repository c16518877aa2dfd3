%include "kernel.inc"

kernel "adds", 1000, "Independent additions and NOPs, which fill the slots with light operations"
    counts instructions, 48
    keeps_rcx
body
    %rep 8
        add rsi, rbx
        nop
        add rdi, rbx
        nop
        add rbp, rbx
        nop
    %endrep
end_body
