/* The platform under GRUB on a BIOS machine: what Multiboot2 hands over. There are no files. */
#include "efi/boot/bios.h"

#include "efi/bare/embedded.h"
#include "efi/x86/smbios.h"
#include "efi/x86/traps.h"

enum { TAG_END = 0, TAG_MODULE = 3, TAG_MEMORY = 6, TAG_OLD_RSDP = 14, TAG_RSDP = 15 };
enum { MEMORY_FREE = 1 };

#define BIOS_START       0xf0000
#define BIOS_SIZE        0x10000
#define LOW_MEMORY_START 0x8000
#define LOW_MEMORY_END   0x80000 /* below any EBDA */

typedef struct {
    uint64_t start, end;
} Extent;

IN_ASSEMBLY extern const uint8_t image_start[], image_end[];

static Extent image, handed_over, module, heap;

/* The larger part of `free` beside `taken`. */
static Extent beside(Extent free, Extent taken)
{
    if (taken.end <= free.start || taken.start >= free.end)
        return free;
    Extent below = {free.start, MAX(taken.start, free.start)}, above = {MIN(taken.end, free.end), free.end};
    return below.end - below.start > above.end - above.start ? below : above;
}

static Extent unused_part(Extent free)
{
    return beside(beside(beside(free, handed_over), module), image);
}

static void *take(Extent *free, size_t size)
{
    uint64_t start = (free->start + PAGE_SIZE - 1) & ~(PAGE_SIZE - 1);
    size = (size + PAGE_SIZE - 1) & ~(PAGE_SIZE - 1);
    if (start + size > free->end)
        return NULL;
    free->start = start + size;
    return __builtin_memset((void *)start, 0, size);
}

void *platform_allocate(size_t size)
{
    return take(&heap, size);
}

void *platform_low_page(void)
{
    Extent low = unused_part((Extent){LOW_MEMORY_START, LOW_MEMORY_END});
    return take(&low, PAGE_SIZE);
}

bool platform_read_plan(Text *plan)
{
    if (module.start)
        *plan = (Text){(const char *)module.start, module.end - module.start};
    return module.start;
}

const char *platform_open_log(void)
{
    return NULL;
}

bool platform_write_log(Text text)
{
    (void)text;
    return false;
}

bool platform_read_marker(void *marker, size_t size)
{
    (void)marker, (void)size;
    return false;
}

void platform_write_marker(const void *marker, size_t size)
{
    (void)marker, (void)size;
}

static void choose_heap(const uint8_t *tag)
{
    uint64_t size = load_bytes(tag + 4, 4), entry_size = load_bytes(tag + 8, 4);
    for (uint64_t at = 16; entry_size && at + entry_size <= size; at += entry_size) {
        uint64_t start = load_bytes(tag + at, 8), end = MIN(start + load_bytes(tag + at + 8, 8), BIT(32));
        if (load_bytes(tag + at + 16, 4) != MEMORY_FREE || start < BIT(20) || start >= end)
            continue;
        Extent free = unused_part((Extent){start, end});
        if (free.end - free.start > heap.end - heap.start)
            heap = free;
    }
}

void bios_main(const uint8_t *information)
{
    static Platform platform = {.name = "bios", .firmware = "BIOS"};
    const uint8_t *memory = NULL;
    handed_over = (Extent){(uintptr_t)information, (uintptr_t)information + load_bytes(information, 4)};
    for (const uint8_t *tag = information + 8; load_bytes(tag, 4) != TAG_END;
         tag += (load_bytes(tag + 4, 4) + 7) & ~7ULL) {
        uint64_t type = load_bytes(tag, 4);
        if (type == TAG_MODULE)
            module = (Extent){load_bytes(tag + 8, 4), load_bytes(tag + 12, 4)};
        else if (type == TAG_MEMORY)
            memory = tag;
        else if (type == TAG_RSDP || (type == TAG_OLD_RSDP && !platform.acpi_root))
            platform.acpi_root = tag + 8;
    }
    Text plan = embedded_plan((uintptr_t)image_start);
    image = (Extent){(uintptr_t)image_start, MAX((uintptr_t)image_end, (uintptr_t)plan.start + plan.length)};
    if (memory)
        choose_heap(memory);
    platform.image = image.start;
    platform.image_size = image.end - image.start;
    platform.smbios = smbios_search((const uint8_t *)BIOS_START, BIOS_SIZE);
    traps_ignore_nmis();
    bios_board_start(platform.acpi_root);
    pmuvet_main(&platform);
}
