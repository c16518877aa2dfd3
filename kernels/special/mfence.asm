%include "kernel.inc"

kernel "mfence", 1000, "MFENCE alone"
    counts instructions, 1
body
    mfence
end_body
