/* The plan as a whole: checking it, and choosing the lines that apply to a processor. Needs no hardware. */
#pragma once

#include "runner/plan/options.h"
#include "runner/plan/scan.h"

#define MAX_GROUPS       64 /* that take turns. A check with more runs them in sets */
#define MAX_KERNELS_SIZE BIT(20)
#define ALL_CORES        UINT32_MAX

extern const Domain core_numbers;

typedef struct {
    Text text, id, cores;
    Text judge; /* of its first line, for the `begin` record */
    Ending ending;
    Port uart;
    uint64_t listen, hold;    /* in seconds */
    Library kernels, updates; /* the second is of microcode */
} Plan;

/* What a line's `cpus` and `needs` are held against. */
typedef struct {
    Text name, judge; /* from the `cpu` line that matched */
    bool smt, no_smt; /* neither, if there is a sibling that may not be used */
    bool pebs, any_thread, umask2, equal, smi_count, under_linux;
} Traits;

/* Reads every line, so that a mistake shows before any trial. On one, `line` is its number. */
Mistake plan_open(Plan *plan, Text text, Library kernels, Library updates, unsigned *line);

/* Sets `name`, `judge`, and what CPUID says of the event selects. */
void plan_name_cpu(const Plan *plan, const Identity *identity, Traits *traits);

bool plan_is_for(const PlanLine *line, const Traits *traits);
/* The log's `skip` for the first of the line's needs that is not met; empty if all are. */
Text plan_unmet_need(const PlanLine *line, const Traits *traits);
