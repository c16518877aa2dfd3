#include "model/chip/microcode.h"

struct header {
    uint32_t version;
    int32_t revision;
    uint32_t date, signature, checksum, loader, platforms, data_size, total_size, reserved[3];
};

/* The size of an update whose header gives none. */
enum { DEFAULT_TOTAL_SIZE = 2048 };

static bool is_intact(const struct cpu *cpu, uint64_t start, uint32_t size)
{
    uint32_t sum = 0, word;

    if (size < sizeof(struct header) || size % sizeof word)
        return false;
    for (uint32_t at = 0; at < size; at += sizeof word) {
        if (!cpu->machine->guest->read(cpu->index, start + at, &word, sizeof word))
            return false;
        sum += word;
    }
    return sum == 0;
}

void microcode_load(struct cpu *cpu, uint64_t address)
{
    const struct guest *guest = cpu->machine->guest;
    struct header header;
    uint64_t start = address - sizeof header;

    if (!guest->read(cpu->index, start, &header, sizeof header) ||
        header.signature != guest->signature(cpu->index) ||
        !(header.platforms & BIT(MICROCODE_PLATFORM_ID)) || header.revision <= (int32_t)cpu->revision ||
        !is_intact(cpu, start, header.data_size ? header.total_size : DEFAULT_TOTAL_SIZE))
        return;
    cpu->revision = header.revision;
    if (cpu->sibling)
        cpu->sibling->revision = header.revision;
}

void microcode_load_patch(struct cpu *cpu, uint64_t address)
{
    struct {
        uint32_t date, revision;
    } header;

    /* A processor's revisions differ only in their low byte. Each thread has to load its own. */
    if (cpu->machine->guest->read(cpu->index, address, &header, sizeof header) &&
        header.revision >> 8 == cpu->revision >> 8 && header.revision > cpu->revision)
        cpu->revision = header.revision;
    microcode_show_revision(cpu);
}

void microcode_show_revision(struct cpu *cpu)
{
    cpu->sign_id = (uint64_t)cpu->revision << (cpu_is_amd(cpu) ? 0 : 32);
}
