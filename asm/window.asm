; The measuring window: what runs around a kernel. The two MSR writes themselves are in the kernel's frame
; (kernels/kernel.inc), so that no call or return is counted.

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

%define OPCODE_INT 0xcd

; void window_call(WindowCall *window)
function window_call
    push_callee_saved
    push rdi
    mov [rdi + WINDOW_RESUME], rsp
    mov r15, [rdi + WINDOW_TURNS]
    mov r14, [rdi + WINDOW_SCRATCH]
    mov r10, [rdi + WINDOW_SHARED]
    mov r11d, [rdi + WINDOW_MSR]
    mov r12d, [rdi + WINDOW_OFF]
    mov r13d, [rdi + WINDOW_OFF + 4]
    mov r8, [rdi + WINDOW_SETUP]
    call_set_up r8
    mov r8, [rsp]
    mov ecx, r11d
    mov eax, [r8 + WINDOW_ON]
    mov edx, [r8 + WINDOW_ON + 4]
    cmp qword [r8 + WINDOW_USER_STACK], 0
    jne .ring3
    call [r8 + WINDOW_OPEN]
    jmp window_general_protection.closed
.ring3:
    push USER_DATA
    push qword [r8 + WINDOW_USER_STACK]
    pushfq
    push USER_CODE
    push qword [r8 + WINDOW_BODY]
    wrmsr
    iretq

; Ring 3 ends with #GP at the kernel's closing WRMSR. Its operands are still in the registers.
; The stack is the fault stack: error code, the CPU's frame, and above them the Cpu's address.
function window_general_protection
    extern trap_general_protection
    test byte [rsp + 8 + FRAME_CS], 3
    jz trap_general_protection
    mov r8, [rsp + 8 + FRAME_SIZE]
    mov r9, [r8 + CPU_WINDOW + WINDOW_CLOSE]
    cmp r9, [rsp + 8 + FRAME_RIP]
    jne .elsewhere
    wrmsr
    mov eax, KERNEL_DATA
    mov ss, eax
    mov rsp, [r8 + CPU_WINDOW + WINDOW_RESUME]
.closed:
    cld
    pop rdi
    pop_callee_saved
    ret

; A kernel that wants a fault asks for a gate that is shut to ring 3, and goes on after it.
.elsewhere:
    mov r9, [rsp + 8 + FRAME_RIP]
    cmp word [r9], OPCODE_INT | VECTOR_SHUT << 8
    jne trap_general_protection
    add rsp, 8
    add qword [rsp + FRAME_RIP], 2
    iretq

; A body for window_call, which runs the set-up code at the top of its stack in ring 3, and then closes as a
; kernel does. Its own set-up is window_no_set_up.
function window_set_up_as_body
    pop r8
    call r8
    mov ecx, r11d
    mov eax, r12d
    mov edx, r13d
function window_set_up_close
    wrmsr
function window_no_set_up
    ret

initial_state
