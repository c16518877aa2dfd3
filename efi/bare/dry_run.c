/* An uncounted run of kernels that came with the plan, on the boot processor and under the APIC's timer. */
#include "efi/bare/cores.h"
#include "efi/bare/thread.h"
#include "efi/x86/alarm.h"
#include "efi/x86/instructions.h"
#include "efi/x86/paging.h"
#include "efi/x86/registers.h"
#include "runner/machine.h"
#include "runner/measure/chase.h"

IN_ASSEMBLY void window_set_up_as_body(void);
IN_ASSEMBLY void window_set_up_close(void);
IN_ASSEMBLY void window_no_set_up(void);

/* Coming back from ring 3 has turned interrupts off. */
static void let_alarm_in(void)
{
    __asm__ volatile("sti" : : : "memory");
}

static void run_kernels(void *argument)
{
    Window *window = argument;
    thread_run(&window->own, window->group->kernel, window->turns);
    let_alarm_in();
    thread_run(&window->own, window->group->sibling_kernel, window->sibling_turns);
}

/* A set-up runs in ring 0, where nothing would stop its wild store. So a snippet's first runs in ring 3. */
static void run_snippet(void *argument)
{
    Window *window = argument;
    const Kernel *kernel = window->group->kernel;
    ThreadState *state = thread_state(&window->own);
    const void **stack = (const void **)(state->user_stack + sizeof state->user_stack) - 1;
    uint64_t value = rdmsr(MSR_KERNEL_GS_BASE);
    *stack = kernel_at(kernel, kernel->setup);
    window->own.cpu->window = (WindowCall){
        .setup = (const void *)window_no_set_up,
        .body = (const void *)window_set_up_as_body,
        .close = (const void *)window_set_up_close,
        .on = value,
        .off = value,
        .msr = MSR_KERNEL_GS_BASE,
        .user_stack = (void *)stack,
    };
    window_call(&window->own.cpu->window);
    let_alarm_in();
    run_kernels(window);
}

/* Meanwhile ring 3 can write only the snippet's areas, its stack, and the variables in its kernel. */
static bool run_fenced(Window *window, uint64_t microseconds)
{
    const Kernel *kernel = window->group->kernel;
    const ThreadState *state = thread_state(&window->own);
    const PagingRange open[] = {{(uintptr_t)kernel, kernel->size},
                                {(uintptr_t)state->user_stack, sizeof state->user_stack}};
    WRITE_REGISTER(cr0, CR0_RUNNING & ~CR0_WRITE_PROTECT);
    WRITE_REGISTER(cr3, paging_fenced_root(cpu_has_five_levels(), open));
    bool ended = alarm_guard(window->own.cpu, microseconds, run_snippet, window);
    WRITE_REGISTER(cr3, paging_root(cpu_has_five_levels()));
    WRITE_REGISTER(cr0, CR0_RUNNING);
    return ended;
}

Fault machine_dry_run(Window *window, uint64_t microseconds)
{
    Cpu *boot = window->own.cpu = boot_cpu();
    bool ended = window->group->ring && chase_of(window->group->kernel) == SNIPPET_AREAS
                     ? run_fenced(window, microseconds)
                     : alarm_guard(boot, microseconds, run_kernels, window);
    return ended ? (Fault){0} : boot->fault;
}
