#include "smm.h"

#include "machine.h"

enum { SMM_TICKS = 250000, SMM_INSTRUCTIONS = 2000 };

/* The handler is a loop. These are its instructions that do more than retire. */
enum { LOOP_LENGTH = 8 };
static const enum signal loop[] = {SIGNAL_LOADS, SIGNAL_NOT_TAKEN, SIGNAL_LOADS, SIGNAL_STORES, SIGNAL_TAKEN};

/* One instruction a span, as any of them may overflow a counter. */
static void run_handler(struct cpu *cpu, uint64_t ticks)
{
    for (unsigned i = 0; i < SMM_INSTRUCTIONS; i++) {
        struct span span = {.runner = cpu};
        span.activity.of[SIGNAL_INSTRUCTIONS] = 1;
        span.activity.of[SIGNAL_TICKS] = ticks / (SMM_INSTRUCTIONS - i);
        if (i % LOOP_LENGTH < LENGTH(loop))
            span.activity.of[loop[i % LOOP_LENGTH]] = 1;
        ticks -= span.activity.of[SIGNAL_TICKS];
        machine_retire(cpu->machine, &span);
    }
}

void smm_visit(struct cpu *cpu)
{
    struct cpu *core = &cpu->machine->cpus[cpu->index - cpu->thread];
    unsigned threads = cpu->sibling ? MAX_THREADS : 1;
    bool was_active[MAX_THREADS], was_user[MAX_THREADS];

    cpu->machine->smi_count++;
    for (unsigned t = 0; t < threads; t++) {
        was_active[t] = core[t].active;
        was_user[t] = core[t].user;
        core[t].active = core[t].in_smm = true;
        core[t].user = false;
    }
    for (unsigned t = 0; t < threads; t++)
        run_handler(&core[t], SMM_TICKS / threads);
    for (unsigned t = 0; t < threads; t++) {
        core[t].in_smm = false;
        core[t].user = was_user[t];
        if (!was_active[t])
            machine_halt(&core[t]);
    }
}
