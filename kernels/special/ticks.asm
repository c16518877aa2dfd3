%include "kernel.inc"

kernel "ticks", 300000, "An empty loop, with timer interrupts at drawn moments"
    takes_ticks
    keeps_rcx
body
end_body
