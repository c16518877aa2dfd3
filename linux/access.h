/* Whether this process can use the PMU, and if not, the cause and the remedy. */
#pragma once

#include "linux/cores.h"
#include "runner/lib/line.h"

typedef struct {
    int error;     /* of perf_event_open */
    int64_t level; /* perf_event_paranoid */
    bool filtered; /* by seccomp */
    bool as_root;
} Refusal;

/* Adds each cause, with its remedy. */
void access_explain_refusal(Line *causes, Refusal refusal);

/* NULL if it can. Where there are several causes, all are named. */
const char *access_denied(const PerfPmu *pmu, const Identity *identity);
