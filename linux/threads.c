#include "linux/threads.h"

#include "linux/sysfs.h"
#include "runner/cpu/tsc.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

static pthread_t second;
static sem_t posted, woken, done;
static bool prepared;
static Window *second_window;
static ThreadJob second_job;
static Flag woke_early;
static const Cpu *main_cpu, *second_cpu;

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        ; /* a signal came */
}

static void *serve(void *prepare)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    prepared = ((bool (*)(void))prepare)();
    for (;;) {
        sem_post(&done);
        take(&posted);
        second_job(second_window);
    }
    return NULL;
}

bool threads_start(bool (*prepare)(void))
{
    if (sem_init(&posted, 0, 0) || sem_init(&woken, 0, 0) || sem_init(&done, 0, 0) ||
        pthread_create(&second, NULL, serve, (void *)prepare))
        return false;
    take(&done);
    return prepared;
}

static bool pin(pthread_t thread, const Cpu *cpu)
{
    CpuSet set = {0};
    CPU_SET_S(cpu->number, sizeof set, set.parts);
    return !pthread_setaffinity_np(thread, sizeof set, set.parts);
}

/* Someone else may have moved it since. */
bool threads_pin(const Cpu *cpu)
{
    if (cpu != main_cpu || sched_getcpu() != (int)cpu->number)
        main_cpu = pin(pthread_self(), cpu) ? cpu : NULL;
    return main_cpu;
}

void threads_stay_on(const Core *core)
{
    threads_pin(core->threads[core->threads[1] && main_cpu == core->threads[1]]);
}

void threads_run(Window *window, ThreadJob own, ThreadJob other)
{
    threads_pin(window->own.cpu);
    if (!window->other.cpu) {
        own(window);
        return;
    }
    if (window->other.cpu != second_cpu)
        second_cpu = pin(second, window->other.cpu) ? window->other.cpu : NULL;
    second_window = window;
    second_job = other;
    sem_post(&posted);
    own(window);
    /* A sibling that was too late for the handshake may have parked since. */
    sem_post(&woken);
    take(&done);
    while (!sem_trywait(&woken))
        ;
    if (window->other.invalid)
        second_cpu = NULL; /* it may have been moved */
}

/* Linux may run anything on the processor meanwhile, and does not say. */
void thread_park(Thread *thread, Flag *signal, uint32_t value)
{
    (void)thread;
    flag_set(&woke_early, false);
    flag_set(signal, value);
    take(&woken);
    flag_set(&woke_early, true);
}

void thread_wake(Thread *thread)
{
    (void)thread;
    sem_post(&woken);
}

bool thread_woke_early(const Thread *thread)
{
    (void)thread;
    return flag_get(&woke_early);
}

bool signal_and_wait(Flag *signal, uint32_t value, const Flag *flag, uint32_t least, uint64_t deadline,
                     Flag *beats)
{
    flag_set(signal, value);
    do
        flag_set(beats, flag_get(beats) + 1);
    while (flag_get(flag) < least && tsc_wait(deadline));
    return flag_get(flag) >= least;
}
