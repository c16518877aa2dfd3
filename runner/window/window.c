#include "runner/window/window.h"

/* The slowest instructions, such as those that leave a guest, take microseconds. */
#define MIN_TIMEOUT         (5 * SECOND)
#define INSTRUCTION_TIMEOUT 20

uint64_t thread_event_bits(const Thread *thread)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < thread->slot_count; i++)
        bits |= thread->slots[i].event;
    return bits;
}

uint64_t window_instructions(const Window *window)
{
    const Group *group = window->group;
    return group->kernel->per_turn[COUNTS_INSTRUCTIONS] * window->turns +
           group->sibling_kernel->per_turn[COUNTS_INSTRUCTIONS] * window->sibling_turns;
}

uint64_t window_timeout(const Window *window)
{
    uint64_t instructions = MIN(window_instructions(window), LONGEST_WINDOW / INSTRUCTION_TIMEOUT);
    return MIN_TIMEOUT + INSTRUCTION_TIMEOUT * instructions;
}

int64_t window_companion_count(const Window *window, unsigned index)
{
    Who owner = window->group->also[index].owner;
    unsigned slot = owner == SELF;
    for (unsigned i = 0; i < index; i++)
        slot += window->group->also[i].owner == owner;
    return (owner == SELF ? &window->own : &window->other)->counts[slot];
}

int64_t window_events(const Window *window, Who whose)
{
    const Group *group = window->group;
    if (group->counts >= KERNEL_QUANTITIES ||
        !window->core->pmu.family->sees(&window->own.slots[0], whose, group->ring,
                                        window->sibling_state != SIBLING_HALT))
        return 0;
    return whose == SELF ? group->kernel->per_turn[group->counts] * (int64_t)window->turns
                         : group->sibling_kernel->per_turn[group->counts] * (int64_t)window->sibling_turns;
}
