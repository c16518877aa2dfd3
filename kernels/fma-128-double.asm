%include "floating.inc"

kernel "fma-128-double", 1000, "Fused multiply-adds: double-precision, 128 bits wide"
    fused_floating fp_128_double, pd, xmm
