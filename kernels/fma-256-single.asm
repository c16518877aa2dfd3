%include "floating.inc"

kernel "fma-256-single", 1000, "Fused multiply-adds: single-precision, 256 bits wide"
    fused_floating fp_256_single, ps, ymm
