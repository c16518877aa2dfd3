; Floating-point kernels. As in Intel's FP_ARITH events, a fused multiply-add is two operations.

%include "kernel.inc"

; Those events need denormals to be taken for zero (DAZ and FTZ).
%macro set_mxcsr 0
    mov dword [r14], 0x9fc0
    ldmxcsr [r14]
%endmacro

; floating QUANTITY, SUFFIX, REGISTER: an addition, a multiplication and a subtraction, with SSE if the width allows.
%macro floating 3
    set_mxcsr
    also_counts %1, 3
    %ifidn %3, xmm
        counts instructions, 3
        xorps xmm0, xmm0
        xorps xmm1, xmm1
        body
        step add%2 xmm0, xmm1
        step mul%2 xmm1, xmm1
        step sub%2 xmm0, xmm1
    %else
        counts instructions, 4
        vzeroall
        body
        step vadd%2 %{3}0, %{3}0, %{3}1
        step vmul%2 %{3}1, %{3}1, %{3}1
        step vsub%2 %{3}0, %{3}0, %{3}1
        step vzeroupper
    %endif
    end_body
%endmacro

; The same with two fused multiply-adds.
%macro fused_floating 3
    set_mxcsr
    also_counts %1, 4
    counts instructions, 3
    vzeroall
    body
    step vfmadd231%2 %{3}0, %{3}1, %{3}1
    step vfmsub231%2 %{3}2, %{3}1, %{3}1
    step vzeroupper
    end_body
%endmacro
