%include "floating.inc"

kernel "fp-scalar-half", 1000, "Add, multiply and subtract: half-precision, scalar"
    half_floating fp_scalar_half, sh, xmm
