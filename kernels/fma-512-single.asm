%include "floating.inc"

kernel "fma-512-single", 1000, "Fused multiply-adds: single-precision, 512 bits wide"
    fused_floating fp_512_single, ps, zmm
