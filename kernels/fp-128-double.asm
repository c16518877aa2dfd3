%include "floating.inc"

kernel "fp-128-double", 1000, "Add, multiply and subtract: double-precision, 128 bits wide"
    floating fp_128_double, pd, xmm
