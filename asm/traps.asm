; Exception entries, and the guard that they return to. All run on the fault stack.

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

extern trap_exception, alarm_tick

%define HAS_ERROR_CODE(v) (v == 8 || (v >= 10 && v <= 14) || v == 17 || v == 21 || v == 29 || v == 30)

; TRAP_STUB_SIZE bytes for each of the 256 vectors.
align TRAP_STUB_SIZE
function trap_stubs
%assign vector 0
%rep 256
    %if vector == VECTOR_GENERAL_PROTECTION
        function trap_general_protection
    %elif vector == VECTOR_PAGE_FAULT
        function trap_page_fault
    %endif
    %if !HAS_ERROR_CODE(vector)
        push 0
    %endif
    push vector
    jmp trap_common
    align TRAP_STUB_SIZE
    %assign vector vector + 1
%endrep

; trap_exception(cpu, frame, vector, rcx) rewrites the frame, so no register needs saving.
trap_common:
    pop rdx
    add rsp, 8
    mov rsi, rsp
    mov rdi, [rsp + FRAME_SIZE]
    cld
    push rsi
    call trap_exception
    pop rsi
; Kernels that measure the cost of an interrupt come straight here.
function trap_return
    iretq

function tick_entry
    handle_in_c alarm_tick

; bool cpu_guard(Cpu *cpu, void (*work)(void *), void *argument)
function cpu_guard
    push_callee_saved
    push_all rdi, qword [rdi + CPU_RECOVER], rdi
    mov [rdi + CPU_RECOVER], rsp
    mov rdi, rdx
    call rsi
    mov eax, 1
    jmp guard_leave
; void cpu_pass_fault_on(Cpu *cpu)
function cpu_pass_fault_on
    mov rsp, [rdi + CPU_RECOVER]
function guard_recover
    xor eax, eax
guard_leave:
    pop rdi
    pop qword [rdi + CPU_RECOVER]
    pop rdi
    pop_callee_saved
    ret

; void cpu_load_segments(uint16_t code, uint16_t stack, uint16_t data)
function cpu_load_segments
    mov ss, esi
    mov ds, edx
    mov es, edx
    pop rax
    movzx edi, di
    push rdi
    push rax
    retfq
