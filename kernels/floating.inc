; Floating-point kernels. As in Intel's FP_ARITH events, a fused multiply-add is two operations.

%include "kernel.inc"

; Those events need denormals to be taken for zero (DAZ and FTZ).
%macro set_mxcsr 0
    mov dword [r14], 0x9fc0
    ldmxcsr [r14]
%endmacro

; flops KIND, SUFFIX, REGISTER, N: N operations on each element, which is how AMD counts.
%macro flops 4
    %ifidn %3, xmm
        %assign %%bits 128
    %elifidn %3, ymm
        %assign %%bits 256
    %else
        %assign %%bits 512
    %endif
    %ifidn %2, ss
        also_counts %{1}_flops_single, %4
    %elifidn %2, sd
        also_counts %{1}_flops_double, %4
    %elifidn %2, ps
        also_counts %{1}_flops_single, %4 * %%bits / 32
    %else
        also_counts %{1}_flops_double, %4 * %%bits / 64
    %endif
%endmacro

; floating QUANTITY, SUFFIX, REGISTER: an addition, a multiplication and a subtraction, with SSE if the width allows.
%macro floating 3
    set_mxcsr
    also_counts %1, 3
    flops add, %2, %3, 2
    flops multiply, %2, %3, 1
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

; The same in half precision, which needs AVX512-FP16.
%macro half_floating 3
    set_mxcsr
    also_counts %1, 3
    counts instructions, 4
    vzeroall
    body
    step vadd%2 %{3}0, %{3}0, %{3}1
    step vmul%2 %{3}1, %{3}1, %{3}1
    step vsub%2 %{3}0, %{3}0, %{3}1
    step vzeroupper
    end_body
%endmacro

; The same with two fused multiply-adds.
%macro fused_floating 3
    set_mxcsr
    also_counts %1, 4
    flops fma, %2, %3, 4
    counts instructions, 3
    vzeroall
    body
    step vfmadd231%2 %{3}0, %{3}1, %{3}1
    step vfmsub231%2 %{3}2, %{3}1, %{3}1
    step vzeroupper
    end_body
%endmacro
