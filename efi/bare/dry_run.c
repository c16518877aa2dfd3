/* An uncounted run of kernels that came with the plan, on the boot processor and under the APIC's timer. */
#include "efi/bare/cores.h"
#include "efi/x86/alarm.h"
#include "runner/machine.h"

static void run_kernels(void *argument)
{
    Window *window = argument;
    thread_run(&window->own, window->group->kernel, window->turns);
    /* Coming back from ring 3 has turned interrupts off. */
    __asm__ volatile("sti" : : : "memory");
    thread_run(&window->own, window->group->sibling_kernel, window->sibling_turns);
}

Fault machine_dry_run(Window *window, uint64_t microseconds)
{
    Cpu *boot = window->own.cpu = boot_cpu();
    return alarm_guard(boot, microseconds, run_kernels, window) ? (Fault){0} : boot->fault;
}
