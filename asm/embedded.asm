; The files that the firmware carries: the kernel library and the built-in plan.

%include "common.inc"

align 64
function builtin_kernels
%include "kernels.inc" ; an `incbin` and an `align 64` for each, made by the build
function builtin_kernels_end

function builtin_plan
    incbin "efi/run/builtin.plan"
function builtin_plan_end
