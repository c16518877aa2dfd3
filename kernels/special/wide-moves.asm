%include "kernel.inc"

kernel "wide-moves", 10, "Ten-byte moves, too many for the op cache, so that decoding sets the pace"
    counts instructions, 3000
    keeps_rcx
body
    %rep 1500
        mov rsi, 0x1122334455667788
        mov rdi, 0x1122334455667788
    %endrep
end_body
