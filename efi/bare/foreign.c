#include "efi/bare/foreign.h"

#define CONTROL_WINDOWS 128
/* One might be a surplus interrupt that came late. */
#define SIGHTINGS 2

static struct {
    const Core *core;
    uint64_t sightings, suspects;
} seen;

static void choose_core(const Core *core)
{
    if (seen.core != core)
        seen = (typeof(seen)){.core = core};
}

void foreign_note(const Window *window)
{
    choose_core(window->core);
    seen.sightings += !window->handler;
}

static bool is_suspect(const Window *window)
{
    bool suspect = window->handler == HANDLER_NOTE && window->overflow_count > 1;
    suspect |= window->script.line && window->ambiguous_nmis;
    for (unsigned i = 0; i < window->overflow_count; i++)
        suspect |= !window->overflows[i].wrapped;
    return suspect && !window->own.invalid && !window->own.fault.happened && !window->other.fault.happened;
}

bool foreign_screen(Window *window, bool (*run)(Window *window))
{
    static uint8_t before[WINDOW_HEAD], after[WINDOW_HEAD];
    __builtin_memcpy(before, window, WINDOW_HEAD);
    bool answered = run(window);
    if (!answered || !is_suspect(window))
        return answered;

    choose_core(window->core);
    __builtin_memcpy(after, window, WINDOW_HEAD);
    /* A chip that does give surplus interrupts has ever fewer controls: at suspect 1, 2, 4, 8 and so on. */
    seen.suspects++;
    bool is_due = !(seen.suspects & (seen.suspects - 1));
    for (unsigned i = 0; is_due && answered && i < CONTROL_WINDOWS && seen.sightings < SIGHTINGS; i++) {
        __builtin_memcpy(window, before, WINDOW_HEAD);
        window->handler = HANDLER_NONE;
        window->is_control = true;
        window->own.slots[0].interrupt = NOBODY;
        answered = run(window);
    }
    __builtin_memcpy(window, after, WINDOW_HEAD);
    if (seen.sightings >= SIGHTINGS)
        window->own.invalid = INVALID_NMI;
    return answered;
}
