%include "kernel.inc"

kernel "alternating", 1000, "Branches that go one way and the other in turn"
    counts instructions, 5
    counts branches, 2
    counts conditional, 2
    counts taken, 1
    counts not_taken, 1
    band mispredicts, 0, 0.1
    keeps_rcx
body
    mov esi, r15d
    shl esi, 31
    jns .positive
    nop
.positive:
    js .negative
    nop
.negative:
end_body
