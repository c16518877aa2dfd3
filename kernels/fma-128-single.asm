%include "floating.inc"

kernel "fma-128-single", 1000, "Fused multiply-adds: single-precision, 128 bits wide"
    fused_floating fp_128_single, ps, xmm
