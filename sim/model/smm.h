/* A system-management interrupt, as the counters see it. The guest's own state does not change. */
#pragma once

struct cpu;

/* Both threads of the processor's core run the handler. */
void smm_visit(struct cpu *cpu);
