%include "kernel.inc"

kernel "jump-chain", 100, "A jump in each cache line, so that fetch starts anew for every instruction"
    counts instructions, 128
    counts branches, 128
    counts taken, 128
    keeps_rcx
body
    %rep 128
        jmp short $ + 64
        times 62 int3
    %endrep
end_body
