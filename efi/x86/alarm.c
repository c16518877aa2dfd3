#include "efi/x86/alarm.h"

#include "efi/x86/apic.h"
#include "efi/x86/instructions.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"
#include "runner/window/ticks.h"

#define MSR_TSC_DEADLINE   0x6e0
#define TIMER_TSC_DEADLINE BIT(18)
#define DIVIDE_BY_128      0xa
#define ALL_BUT_TOP_CLASS  0xe0
#define CALIBRATION_MS     2
/* So that a window ends, even in a guest whose every interrupt outlasts the interval. */
#define MOST_TICKS 64

typedef struct {
    void (*work)(void *);
    void *argument;
} Task;

static void run_interruptible(void *argument)
{
    const Task *task = argument;
    __asm__ volatile("sti" : : : "memory");
    task->work(task->argument);
    __asm__ volatile("cli" : : : "memory");
}

static uint32_t timer_ticks(uint64_t microseconds)
{
    static uint64_t per_millisecond;
    if (!per_millisecond) {
        apic_write(APIC_TIMER_INITIAL, UINT32_MAX);
        for (uint64_t start = machine_wall_us(); machine_wall_us() - start < CALIBRATION_MS * MILLISECOND;)
            ;
        per_millisecond = (UINT32_MAX - apic_read(APIC_TIMER_CURRENT)) / CALIBRATION_MS + 1;
    }
    return MIN(microseconds * per_millisecond / MILLISECOND + 1, UINT32_MAX);
}

static bool guard_with_timer(Cpu *cpu, unsigned vector, uint64_t microseconds, Task task)
{
    /* The legacy interrupt controller comes in through LINT0, which the task priority does not hold back. */
    static const unsigned borrowed[] = {APIC_TASK_PRIORITY, APIC_LVT_LINT0, APIC_LVT_TIMER, APIC_TIMER_DIVIDE,
                                        APIC_TIMER_INITIAL};
    uint32_t found[LENGTH(borrowed)];
    for (size_t i = 0; i < LENGTH(borrowed); i++)
        found[i] = apic_read(borrowed[i]);
    uint64_t deadline = apic_read(APIC_LVT_TIMER) & TIMER_TSC_DEADLINE ? rdmsr(MSR_TSC_DEADLINE) : 0;

    apic_write(APIC_TASK_PRIORITY, ALL_BUT_TOP_CLASS);
    apic_write(APIC_LVT_LINT0, apic_read(APIC_LVT_LINT0) | LVT_MASKED);
    apic_write(APIC_LVT_TIMER, vector | LVT_MASKED);
    apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_128);
    uint32_t count = timer_ticks(microseconds);
    apic_write(APIC_TIMER_INITIAL, 0);
    apic_write(APIC_LVT_TIMER, vector);
    apic_write(APIC_TIMER_INITIAL, count);
    bool ended = cpu_guard(cpu, run_interruptible, &task);
    if (!ended && cpu->fault.vector > ALL_BUT_TOP_CLASS)
        apic_write(APIC_EOI, 0);

    cpu->ticks_left = 0;
    apic_write(APIC_TIMER_INITIAL, 0);
    if (vector == VECTOR_TICK) /* One that is pending must not reach the firmware. */
        __asm__ volatile("sti; nop; cli" : : : "memory");
    for (size_t i = 0; i < LENGTH(borrowed); i++)
        apic_write(borrowed[i], found[i]);
    if (deadline)
        wrmsr(MSR_TSC_DEADLINE, deadline);
    return ended;
}

bool alarm_guard(Cpu *cpu, uint64_t microseconds, void (*work)(void *), void *argument)
{
    return guard_with_timer(cpu, VECTOR_ALARM, microseconds, (Task){work, argument});
}

bool alarm_guard_with_ticks(Cpu *cpu, void (*work)(void *), void *argument)
{
    cpu->ticks_left = MOST_TICKS - 1;
    cpu->ticks_in_ring_3 = 0;
    return guard_with_timer(cpu, VECTOR_TICK, ticks_draw_interval(), (Task){work, argument});
}

void alarm_tick(Cpu *cpu, const Frame *frame)
{
    cpu->ticks_in_ring_3 += frame->cs == USER_CODE;
    apic_write(APIC_EOI, 0);
    if (cpu->ticks_left) {
        cpu->ticks_left--;
        apic_write(APIC_TIMER_INITIAL, timer_ticks(ticks_draw_interval()));
    }
}
