%include "floating.inc"

kernel "fp-256-single", 1000, "Add, multiply and subtract: single-precision, 256 bits wide"
    floating fp_256_single, ps, ymm
