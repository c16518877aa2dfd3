%include "kernel.inc"

kernel "loop", 5000, "The bare loop: a decrement and a branch"
    keeps_rcx
body
end_body
