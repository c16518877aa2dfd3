#include "linux/signals.h"

#include "linux/kernels.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

/* A signal's frame holds every vector register. */
#define SIGNAL_STACK_SIZE 65536

static _Thread_local struct {
    sigjmp_buf recover;
    Thread *volatile thread; /* NULL outside a guard */
} guard;

static void catch_fault(int number, siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    /* One that a process sent, or that comes from the runner's own code, ends the process as usual. */
    if (!guard.thread || info->si_code <= 0) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        return;
    }
    guard.thread->fault = (Fault){
        .happened = true,
        .vector = number == SIGALRM ? VECTOR_ALARM : registers[REG_TRAPNO],
        .rip = kernel_original_address(registers[REG_RIP]),
    };
    siglongjmp(guard.recover, 1);
}

/* The handler has a stack of its own, so a kernel that wrecks RSP is still reported. */
bool signals_start(void)
{
    static const int numbers[] = {SIGSEGV, SIGILL, SIGFPE, SIGBUS, SIGTRAP, SIGALRM};
    stack_t stack = {.ss_sp = machine_allocate(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
    struct sigaction action = {.sa_sigaction = catch_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    bool started = stack.ss_sp && !sigaltstack(&stack, NULL);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        started &= !sigaction(numbers[i], &action, NULL);
    return started;
}

bool thread_guard(Thread *thread, void (*work)(void *), void *argument)
{
    if (!sigsetjmp(guard.recover, false)) {
        guard.thread = thread;
        work(argument);
    }
    guard.thread = NULL;
    return !thread->fault.happened;
}

static void set_alarm(uint64_t microseconds)
{
    struct timeval time = {(time_t)(microseconds / SECOND), (suseconds_t)(microseconds % SECOND)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = time}, NULL);
}

typedef struct {
    Window *window;
    uint64_t microseconds;
} DryRun;

static void run_kernels(void *argument)
{
    const DryRun *run = argument;
    Window *window = run->window;
    set_alarm(run->microseconds);
    thread_run(&window->own, window->group->kernel, window->turns);
    thread_run(&window->own, window->group->sibling_kernel, window->sibling_turns);
    set_alarm(0);
}

Fault machine_dry_run(Window *window, uint64_t microseconds)
{
    kernel_load(window->group->kernel);
    kernel_load(window->group->sibling_kernel);
    thread_guard(&window->own, run_kernels, &(DryRun){window, microseconds});
    set_alarm(0);
    return window->own.fault;
}
