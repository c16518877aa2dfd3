#include "model/core/noise.h"

#include "model/state/faults.h"

enum { FIRST_OUTLIER = 20, OUTLIER_SPREAD = 400, WRITE_COSTS = 3, SKID_SCALES = 8 };
/* rr allows about 100 branches on Intel and 10,000 on Zen, and has seen over 28,000 there. */
enum { LONGEST_SKID = 300, LONGEST_AMD_SKID = 40000 };

void noise_init(struct machine *machine)
{
    struct noise *noise = &machine->noise;

    *noise = (struct noise){machine->config.injected[FAULT_NOISE], machine->config.fault[FAULT_NOISE], 1, 0};
    noise->state += scramble(machine->config.fault[FAULT_SEED]) << 32;
    if (!noise->on)
        return;
    noise->write_cost = machine->config.fault[FAULT_NOISE] % WRITE_COSTS;
    noise->outlier_window = FIRST_OUTLIER + noise_draw(machine, OUTLIER_SPREAD);
}

uint64_t noise_draw(struct machine *machine, uint64_t limit)
{
    return scramble(++machine->noise.state + ((uint64_t)machine->config.fault[FAULT_NOISE] << 32)) % limit;
}

uint64_t noise_below(struct machine *machine, uint64_t limit)
{
    return machine->noise.on ? noise_draw(machine, limit) : 0;
}

/* Mostly short, and now and then very long. */
uint64_t noise_skid(const struct cpu *cpu)
{
    uint64_t longest = cpu_is_amd(cpu) ? LONGEST_AMD_SKID : LONGEST_SKID;
    uint64_t scale = noise_below(cpu->machine, SKID_SCALES);
    return noise_below(cpu->machine, longest >> scale);
}

bool noise_takes_outlier(struct machine *machine)
{
    if (!machine->noise.outlier_window || machine->windows < machine->noise.outlier_window)
        return false;
    machine->noise.outlier_window = 0;
    return true;
}
