; The loops in which one thread waits for another.

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

; bool signal_and_wait(Flag *signal, uint32_t value, const Flag *flag, uint32_t least, uint64_t deadline, Flag *beats)
; However long it waits, exactly one branch is not taken: wide windows count that event.
function signal_and_wait
    mov r10, rdx
    mov [rdi], esi
.spin:
    inc dword [r9]
    pause
    rdtsc
    shl rdx, 32
    or rax, rdx
    cmp rax, r8
    setb dl
    cmp [r10], ecx
    setb al
    test al, dl
    jnz .spin
    xor al, 1
    ret

; void signal_and_park(Flag *signal, uint32_t value, Cpu *cpu)
; Halts, with interrupts off, until the CPU is kicked.
; A kick that comes after the comparison and before the halt is sent back to the comparison (trap_other_nmi).
function signal_and_park
    mov [rdi], esi
function park_compare
    cmp dword [rdx + CPU_KICK], KICK_TAKEN
function park_branch
    jne park_halt
    mov dword [rdx + CPU_KICK], KICK_NONE
    ret
function park_halt
    hlt
    inc dword [rdx + CPU_WAKES]
    jmp park_compare
