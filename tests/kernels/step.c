/*
 * step FILE SETUP BODY CLOSE TURNS: single-steps a kernel on this machine's own processor, from its body to
 * its closing write, and writes the offset of each instruction as 32 bits.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define TRAP_FLAG 0x100
#define ROOM      65536

static uint8_t *kernel;
static long setup, body, closing, turns;
static _Alignas(4096) uint8_t scratch[ROOM], shared[4096], stack[ROOM], signal_stack[ROOM];
static uint32_t trace[1 << 20];
static size_t length;

static void return_trap(void)
{
}

/* The first signal starts the set-up code, its return starts the body, and every later one is a step. */
static void on_trap(int signal, siginfo_t *information, void *context)
{
    static enum { WAITING, SETTING_UP, RUNNING } phase;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)signal, (void)information;
    registers[REG_EFL] |= TRAP_FLAG;
    if (phase == WAITING) {
        uint64_t *top = (uint64_t *)(stack + ROOM) - 1;
        *top = (uintptr_t)return_trap;
        registers[REG_RSP] = (greg_t)top;
        registers[REG_R10] = (greg_t)shared;
        registers[REG_R14] = (greg_t)scratch;
        registers[REG_R15] = turns;
        registers[REG_RIP] = (greg_t)(kernel + setup);
        phase = SETTING_UP;
    } else if (phase == SETTING_UP && registers[REG_RIP] == (greg_t)return_trap) {
        registers[REG_RIP] = (greg_t)(kernel + body);
        phase = RUNNING;
    }
    if (phase != RUNNING)
        return;
    trace[length++] = (uint32_t)(registers[REG_RIP] - (greg_t)kernel);
    if (trace[length - 1] == closing)
        _exit(write(STDOUT_FILENO, trace, length * sizeof *trace) < 0);
    if (length == sizeof trace / sizeof *trace)
        _exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 6 ? fopen(argv[1], "rb") : NULL;
    kernel = mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t size = file && kernel != MAP_FAILED ? fread(kernel, 1, ROOM, file) : 0;
    if (!file || fclose(file) || !size)
        return EXIT_FAILURE;
    setup = strtol(argv[2], NULL, 0), body = strtol(argv[3], NULL, 0);
    closing = strtol(argv[4], NULL, 0), turns = strtol(argv[5], NULL, 0);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    __asm__ volatile("int3");
    return EXIT_FAILURE;
}
