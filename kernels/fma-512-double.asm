%include "floating.inc"

kernel "fma-512-double", 1000, "Fused multiply-adds: double-precision, 512 bits wide"
    fused_floating fp_512_double, pd, zmm
