%include "kernel.inc"

kernel "pushes", 1000, "A push and a pop"
    counts instructions, 2
    counts loads, 1
    counts stores, 1
body
    step push rbx
    step pop rbx
end_body
