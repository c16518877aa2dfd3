/* Runs the firmware's identification on `cpuid -r` output, and prints one line for each processor. */
#include "runner/cpu/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    uint32_t leaf, subleaf;
    Leaf value;
} rows[1024];
static size_t row_count;

static Leaf read_leaf(uint32_t leaf, uint32_t subleaf)
{
    for (size_t i = 0; i < row_count; i++)
        if (rows[i].leaf == leaf && rows[i].subleaf == subleaf)
            return rows[i].value;
    return (Leaf){0};
}

static void finish_processor(void)
{
    Identity id;
    if (!row_count)
        return;
    identify(read_leaf, &id);
    printf("%s,%u,%u,%u,%u,%u,%d,%u,%d,%u,%u,%u,%d,%d,%d\n", id.vendor, id.family, id.model, id.stepping,
           id.apic_id >> id.thread_bits, id.pmu_version, __builtin_popcount(id.general_counters),
           id.counter_width, __builtin_popcount(id.fixed_counters), id.pmu, id.core_type, id.native_model,
           id.umask2, id.equal, id.arch_pebs_counters != 0);
    row_count = 0;
}

static uint32_t next_number(char **at)
{
    char *number = strstr(*at, "0x");
    return number ? strtoul(number, at, 16) : 0;
}

int main(void)
{
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *at = line;
        if (strncmp(line, "CPU", 3) == 0)
            finish_processor();
        if (!strstr(line, "eax=") || row_count == LENGTH(rows))
            continue;
        uint32_t numbers[6];
        for (size_t i = 0; i < LENGTH(numbers); i++)
            numbers[i] = next_number(&at);
        rows[row_count].leaf = numbers[0];
        rows[row_count].subleaf = numbers[1];
        rows[row_count++].value = (Leaf){numbers[2], numbers[3], numbers[4], numbers[5]};
    }
    finish_processor();
}
