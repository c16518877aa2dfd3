%include "floating.inc"

kernel "fp-256-double", 1000, "Add, multiply and subtract: double-precision, 256 bits wide"
    floating fp_256_double, pd, ymm
