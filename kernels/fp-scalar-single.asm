%include "floating.inc"

kernel "fp-scalar-single", 1000, "Add, multiply and subtract: single-precision, scalar"
    floating fp_scalar_single, ss, xmm
