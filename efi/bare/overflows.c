#include "efi/bare/overflows.h"

#include "efi/bare/thread.h"
#include "efi/platform.h"
#include "efi/x86/apic.h"
#include "runner/cpu/tsc.h"
#include "runner/window/late.h"
#include "runner/window/period.h"

/* In microseconds: the wait for an interrupt that is not owed. */
#define SURPLUS_TIME 20

typedef struct {
    const Pmu *pmu;
    unsigned counter;
    bool paced;
    Pacer pacer;
} Sampler;

static Sample *samples;

bool overflows_start(void)
{
    samples = platform_allocate(MAX_OVERFLOWS * sizeof *samples);
    return samples;
}

static Sampler sampler_for(const Window *window)
{
    const Group *group = window->group;
    const Slot *slot = &window->own.slots[0];
    int64_t period = (int64_t)slot->period;
    Sampler sampler = {&window->core->pmu, slot->counter, window->handler == HANDLER_PACE, {.armed = period}};
    if (sampler.paced)
        sampler.pacer = pacer_start(period, (int64_t)group->limit_minimum, (int64_t)group->limit_alignment);
    return sampler;
}

uint64_t overflows_first_period(const Window *window)
{
    return sampler_for(window).pacer.armed;
}

/* Events past the period, by the counter. */
static int64_t overshoot(const Sampler *sampler, uint64_t value)
{
    return pmu_signed(sampler->pmu, sampler->counter, value) - sampler->pmu->family->overflow_lag;
}

static void advance(Sampler *sampler, const Sample *sample)
{
    if (sampler->paced)
        pacer_step(&sampler->pacer, sampler->pacer.armed + overshoot(sampler, sample->counter));
}

bool overflows_come_to(const Thread *thread)
{
    const Window *window = thread->window;
    return window->handler && thread == (window->group->pmi == SIBLING ? &window->other : &window->own);
}

void overflows_arm(const Window *window)
{
    const Session *session = &thread_state(&window->own)->session;
    Sampler sampler = sampler_for(window);
    uint64_t mask = pmu_counter_mask(sampler.pmu, sampler.counter);
    int64_t lag = sampler.pmu->family->overflow_lag;
    Probe probe = {
        .unmasks_early = window->group->early_unmask,
        .reloads = window->handler != HANDLER_NOTE,
        .paces = sampler.paced,
        .gate_msr = session->gates[0].msr,
        .gate_off = session->gates[0].off,
        .gate_keep = UINT32_MAX,
        .reload = session->slots[0].preload,
        .mask = mask,
        .sign = mask / 2 + 1,
        .period = sampler.pacer.period,
        .shortest = sampler.pacer.shortest,
        .alignment = sampler.pacer.alignment,
        .lag = lag,
        .beyond = sampler.pacer.left - sampler.pacer.armed + lag,
    };
    session->pmu->driver->prepare_probe(session, &probe);
    probe_arm(&probe, samples, MAX_OVERFLOWS);
}

static bool has_sampled(void *seen)
{
    return probe_count() != *(unsigned *)seen;
}

void overflows_await(Window *window)
{
    const Pmu *pmu = &window->core->pmu;
    unsigned seen = probe_count(), counter = window->own.slots[0].counter;
    bool wrapped = pmu_signed(pmu, counter, pmu->driver->read(pmu, window->own.slots)) >= 0;
    if (wrapped && seen < MAX_OVERFLOWS && (window->handler != HANDLER_NOTE || !seen))
        late_wait(window, has_sampled, &seen);
    tsc_delay(SURPLUS_TIME);
}

void overflows_disarm(Window *window)
{
    window->overflow_count = probe_count();
    probe_disarm();
}

static Overflow overflow_at(const Sampler *sampler, uint64_t value)
{
    return (Overflow){
        .armed = sampler->pacer.armed,
        .over = overshoot(sampler, value),
        .wrapped = pmu_signed(sampler->pmu, sampler->counter, value) >= 0,
    };
}

static bool masked_its_lvt(const Window *window, const Sample *sample)
{
    /* After an early unmasking, the last handler may have met the mask of this interrupt. */
    uint32_t lvt = window->group->early_unmask ? sample->early_lvt | (sample > samples ? sample[-1].lvt : 0)
                                               : sample->lvt;
    return lvt & LVT_MASKED;
}

bool overflows_collect(Window *window)
{
    const ThreadState *state = thread_state(&window->own);
    const Driver *driver = window->core->pmu.driver;
    Sampler sampler = sampler_for(window);
    bool own = true;
    for (unsigned i = 0; i < window->overflow_count; i++) {
        const Sample *sample = &samples[i];
        Overflow *overflow = &window->overflows[i];
        *overflow = overflow_at(&sampler, sample->counter);
        overflow->flagged = driver->flagged(&state->session, sample);
        overflow->rip = sample->frame.rip;
        overflow->turns_left = sample->turns_left;
        own &= !driver->masks_lvt || masked_its_lvt(window, sample);
        advance(&sampler, sample);
    }
    window->end = overflow_at(&sampler, state->finals[0]);
    return own;
}
