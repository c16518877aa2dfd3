; The files that the runner carries: the kernel library and the built-in plan.

%include "runner/lib/macros.inc"

align 64
function builtin_kernels
%include "kernels.inc" ; an `incbin` and an `align 64` for each, made by the build
function builtin_kernels_end

function builtin_plan
    incbin "runner/run/builtin.plan"
function builtin_plan_end
