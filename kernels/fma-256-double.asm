%include "floating.inc"

kernel "fma-256-double", 1000, "Fused multiply-adds: double-precision, 256 bits wide"
    fused_floating fp_256_double, pd, ymm
