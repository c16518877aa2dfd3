%include "floating.inc"

kernel "fp-512-double", 1000, "Add, multiply and subtract: double-precision, 512 bits wide"
    floating fp_512_double, pd, zmm
