"""What a kernel declares, and what its machine code does (docs/kernels.md)."""
