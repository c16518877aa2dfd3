%include "kernel.inc"

kernel "branch-kinds", 1000, "A jump, a call, a return and the loop's branch, at known addresses"
    counts instructions, 4
    counts branches, 3
    counts taken, 3
    counts calls, 1
    counts returns, 1
    counts loads, 1
    counts stores, 2
    keeps_rcx
    lea rbx, [kernel_body.returned]
body
    step jmp .call
    int3
.call:
    step call .called
    int3
.called:
    step mov [rsp], rbx
    step ret
    int3
.returned:
end_body unfused
