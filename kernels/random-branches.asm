%include "kernel.inc"

kernel "random-branches", 1000, "Branches that follow random bits; one of each pair is taken"
    counts instructions, 5
    counts branches, 2
    counts conditional, 2
    counts taken, 1
    counts not_taken, 1
    ; The first of a pair is missed half the time. A predictor without history misses the second too.
    band mispredicts, 0.3, 1.2
    keeps_rcx
    ; A predictor would learn a sequence that came again.
    rdtsc
    mov esi, eax
    mov rbx, 6364136223846793005
body
    imul rsi, rbx
    inc rsi
    jns .positive
    nop
.positive:
    js .negative
    nop
.negative:
end_body
