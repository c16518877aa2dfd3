%include "floating.inc"

kernel "fp-128-half", 1000, "Add, multiply and subtract: half-precision, 128 bits wide"
    half_floating fp_128_half, ph, xmm
