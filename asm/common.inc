bits 64
default rel

%include "offsets.inc" ; made from efi/x86/offsets.c

section .note.GNU-stack noalloc noexec nowrite progbits
section .text

%macro function 1
    global %1:function hidden
%1:
%endmacro

%macro push_all 1-*
    %rep %0
        push %1
        %rotate 1
    %endrep
%endmacro

; Takes the registers in the order in which they were pushed.
%macro pop_all 1-*
    %rep %0
        %rotate -1
        pop %1
    %endrep
%endmacro

%define push_callee_saved push_all rbx, rbp, r12, r13, r14, r15
%define pop_callee_saved pop_all rbx, rbp, r12, r13, r14, r15
