%include "kernel.inc"

kernel "ten-thousand", 1000, "Exactly 10,000 plain integer instructions"
    counts instructions, 8
    keeps_rcx
body
    %rep 4
        step add rsi, 1
        step xor rdi, rsi
    %endrep
end_body
