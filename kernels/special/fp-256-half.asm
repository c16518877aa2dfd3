%include "floating.inc"

kernel "fp-256-half", 1000, "Add, multiply and subtract: half-precision, 256 bits wide"
    half_floating fp_256_half, ph, ymm
