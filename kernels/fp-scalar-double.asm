%include "floating.inc"

kernel "fp-scalar-double", 1000, "Add, multiply and subtract: double-precision, scalar"
    floating fp_scalar_double, sd, xmm
