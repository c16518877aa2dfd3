/*
 * Runs the items of a plan's scans on this machine's own processor, as the Linux runner would but with no
 * counter. The plan comes on standard input. Each item gets a line: `fault VECTOR`, or the state that it
 * left.
 */
#include "linux/kernels.h"
#include "linux/signals.h"
#include "runner/machine.h"
#include "runner/measure/chase.h"
#include "runner/plan/plan.h"
#include "runner/plan/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

IN_ASSEMBLY extern const uint8_t builtin_kernels[], builtin_kernels_end[];

static Window window = {.own.window = &window};
static _Alignas(16) struct _libc_fpstate state;

static void run(void *argument)
{
    const Group *group = argument;
    KernelCall call = kernel_prepare(&window.own, group->kernel, group_point(group, 0).at[AXIS_TURNS], false);
    call_plainly(&call);
    __asm__ volatile("fxsave64 %0" : "=m"(state));
}

static void run_scan(const Scan *scan, Library library)
{
    for (Text items = scan->items; items.length;) {
        Group group;
        scan_group(scan, text_split(&items, ","), library, &group);
        if (!chase_prepare(group.kernel))
            abort();
        kernel_load(group.kernel);
        window.own.fault = (Fault){0};
        if (thread_guard(&window.own, run, &group))
            printf("state %u %u %u\n", state.cwd, state.swd, state.mxcsr);
        else
            printf("fault %u\n", (unsigned)window.own.fault.vector);
    }
}

int main(void)
{
    static char plan[MAX_KERNELS_SIZE];
    size_t size = (uintptr_t)builtin_kernels_end - (uintptr_t)builtin_kernels;
    Library library = {machine_allocate(MAX_KERNELS_SIZE + SNIPPET_ROOM), size, MAX_KERNELS_SIZE, size};
    if (!library.bytes || !kernels_start() || !signals_start())
        return EXIT_FAILURE;
    memcpy(library.bytes, builtin_kernels, size);
    PlanReader reader = plan_reader((Text){plan, fread(plan, 1, sizeof plan, stdin)});
    for (PlanLine line; plan_next_line(&reader, &line);) {
        Scan scan;
        if (text_is(line.word, "kernel") && library_append(&library, plan_field(line.fields, "hex")))
            continue;
        if (scan_parse(&scan, line.fields, library).text)
            return EXIT_FAILURE;
        run_scan(&scan, library);
    }
}
