%include "floating.inc"

kernel "fp-512-half", 1000, "Add, multiply and subtract: half-precision, 512 bits wide"
    half_floating fp_512_half, ph, zmm
