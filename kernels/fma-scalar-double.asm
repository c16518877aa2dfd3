%include "floating.inc"

kernel "fma-scalar-double", 1000, "Fused multiply-adds: double-precision, scalar"
    fused_floating fp_scalar_double, sd, xmm
