%include "kernel.inc"

kernel "cpuid", 20, "CPUID, which a hypervisor emulates"
    counts instructions, 2
body
    xor eax, eax
    cpuid
end_body
