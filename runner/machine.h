/*
 * All that the runner asks of the machine that it runs on. efi/ answers for the stick, and linux/ for a
 * running Linux. Each also has a main program that calls run/run.h.
 */
#pragma once

#include "runner/lib/board.h"
#include "runner/lib/line.h"
#include "runner/window/window.h"

/* The compiler calls these even in freestanding code. */
void *memset(void *, int, size_t);
void *memcpy(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t);

/* Microseconds from some start. It may fall behind unless the main thread calls it every four seconds. */
uint64_t machine_wall_us(void);

/* ---- Memory and output, for the main thread between trials ---- */

/* Zeroed pages that can hold code, or NULL. */
void *machine_allocate(size_t size);
/*
 * The address at which kernels find so many zeroed bytes, in pages of 4 KiB that are all present; or 0. None
 * of the runner's own data is near them.
 */
uintptr_t machine_map_small_pages(size_t size);
/* For whoever is watching. */
void machine_print(const char *line);
/* To and from the host. While it is listening, nothing else is called but to send and receive. */
void machine_listen(bool listening);
void machine_send(Text text);
/* A byte that has arrived, or -1. */
int machine_receive(void);
/* A record may wait in memory for a while, unless the log is flushed. It may also come between two windows.
 */
void machine_log(Text record);
void machine_flush_log(void);

Date machine_date(void);

/* Add the machine's own fields to the `machine` and `core` records. */
void machine_describe(Line *line);
void machine_describe_core(const Core *core, Line *line);

/* ---- Trials ---- */

/*
 * May change a group into the nearest that it can run. Returns the fields to log, which last until the next
 * call with this `index`, a number below MAX_GROUPS.
 */
Text machine_adapt_group(const Core *core, Group *group, Text fields, unsigned index);

/* False leaves the point out. If another machine could run it on this chip, `objection` says why not here. */
bool machine_can_run(const Window *window, const char **objection);

/* The turns of a window that samples: fewer than it has, if the machine would not take all its samples. */
uint64_t machine_fit_turns(const Window *window);

/* False if the trial hung or reset the machine in an earlier boot. */
bool machine_begin_trial(uint64_t number);

/* Runs `tries`, in which alone the functions below may be called. Returns the exception that ended it. */
Fault machine_run_tries(void (*tries)(void *), void *argument);

/* Runs the window's kernels with no counter on, and stops them if they take too long. */
Fault machine_dry_run(Window *window, uint64_t microseconds);

/*
 * Has each of the window's threads run its job on its processor, both at once, and fills in the window's
 * results. False if one did not come back.
 */
typedef void (*ThreadJob)(Window *window);
bool machine_run_window(Window *window, ThreadJob own, ThreadJob other);

/* ---- For the jobs: each thread calls these for itself ---- */

/* Runs `work`. If that raises an exception, returns false with the cause in `thread->fault`. */
bool thread_guard(Thread *thread, void (*work)(void *), void *argument);

/* Sets up the slots. */
void thread_enter(Thread *thread);
/* A tight window: counts the group's kernel, and waits for an interrupt that is owed. */
void thread_measure(Thread *thread);
/* A wide window: the slots count from opening to closing, whatever is run in between. */
void thread_open(Thread *thread);
void thread_run(Thread *thread, const Kernel *kernel, uint64_t turns);
void thread_close(Thread *thread);
/* Sets `counts`, and `invalid` if something interfered. */
void thread_read(Thread *thread);
/* Undoes thread_enter, however far that came. The only one of these that needs no guard. */
void thread_leave(Thread *thread);

/* Stores `value`, then leaves the processor idle until the other thread wakes it. */
void thread_park(Thread *thread, Flag *signal, uint32_t value);
/* These two are the other thread's. The second is true if the parked thread ran before the first. */
void thread_wake(Thread *thread);
bool thread_woke_early(const Thread *thread);

/* Stores `value`, then counts `beats` until `*flag >= least` (true) or the TSC's deadline. */
IN_ASSEMBLY bool signal_and_wait(Flag *signal, uint32_t value, const Flag *flag, uint32_t least,
                                 uint64_t deadline, Flag *beats);
