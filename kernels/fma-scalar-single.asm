%include "floating.inc"

kernel "fma-scalar-single", 1000, "Fused multiply-adds: single-precision, scalar"
    fused_floating fp_scalar_single, ss, xmm
