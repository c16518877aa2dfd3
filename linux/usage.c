#include "linux/usage.h"

#include "linux/cores.h"

#include <sched.h>
#include <sys/resource.h>

Usage usage_now(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (Usage){usage.ru_nvcsw + usage.ru_nivcsw, usage.ru_minflt + usage.ru_majflt};
}

Validity usage_verdict(const Thread *thread, Usage before, Usage after)
{
    if (sched_getcpu() != (int)thread->cpu->number)
        return INVALID_MIGRATED;
    if (after.switches != before.switches)
        return INVALID_PREEMPTED;
    return after.page_faults != before.page_faults ? INVALID_PAGE_FAULT : VALID;
}
