/* An uncounted run of kernels that came with the plan, to see that they end. */
#include "run/play.h"
#include "x86/alarm.h"
#include "x86/clock.h"

/* And a microsecond for each declared instruction. */
#define LEAST_TIME (3 * SECOND)

static void run_kernels(void *argument)
{
    Scene *scene = argument;
    part_run(&scene->own, scene->group->kernel, scene->turns, NULL);
    /* Coming back from ring 3 has turned interrupts off. */
    __asm__ volatile("sti" : : : "memory");
    part_run(&scene->own, scene->group->sibling_kernel, scene->sibling_turns, NULL);
}

Fault scene_rehearse(Scene *scene)
{
    Cpu *boot = scene->own.cpu = scene->core->boot;
    uint64_t instructions =
        scene->group->kernel->per_turn[COUNTS_INSTRUCTIONS] * scene->turns +
        scene->group->sibling_kernel->per_turn[COUNTS_INSTRUCTIONS] * scene->sibling_turns;
    return alarm_guard(boot, LEAST_TIME + instructions, run_kernels, scene) ? (Fault){0} : boot->fault;
}
