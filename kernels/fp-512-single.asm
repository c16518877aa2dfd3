%include "floating.inc"

kernel "fp-512-single", 1000, "Add, multiply and subtract: single-precision, 512 bits wide"
    floating fp_512_single, ps, zmm
