%include "floating.inc"

kernel "fp-128-single", 1000, "Add, multiply and subtract: single-precision, 128 bits wide"
    floating fp_128_single, ps, xmm
