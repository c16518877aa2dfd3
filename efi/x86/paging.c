#include "efi/x86/paging.h"

#include "efi/platform.h"

#define PRESENT       BIT(0)
#define WRITABLE      BIT(1)
#define USER          BIT(2)
#define WRITE_THROUGH BIT(3)
#define UNCACHED      BIT(4)
#define ACCESSED      BIT(5)
#define DIRTY         BIT(6)
#define LARGE         BIT(7)
/* PEBS cannot set the accessed and dirty bits itself. */
#define TABLE      (PRESENT | WRITABLE | USER | ACCESSED)
#define PAGE       (TABLE | DIRTY | LARGE)
#define LARGE_SIZE BIT(21)
/* Far above all that is mapped to itself. */
#define SMALL_PAGES BIT(46)

static uint64_t *level5, *level4;

static uint64_t *descend(uint64_t *table, unsigned index)
{
    if (!table)
        return NULL;
    if (!table[index]) {
        void *lower = platform_allocate(PAGE_SIZE);
        table[index] = lower ? (uintptr_t)lower | TABLE : 0;
    }
    return (uint64_t *)(table[index] & ~(PAGE_SIZE - 1));
}

static bool map_page(uintptr_t address, uint64_t flags)
{
    uint64_t *directory = descend(descend(level4, field(address, 47, 39)), field(address, 38, 30));
    if (directory)
        directory[field(address, 29, 21)] |= (address & ~(LARGE_SIZE - 1)) | flags;
    return directory;
}

bool paging_map(uintptr_t address, size_t size)
{
    for (uintptr_t at = address & ~(LARGE_SIZE - 1); at < address + size; at += LARGE_SIZE)
        if (!map_page(at, PAGE))
            return false;
    return true;
}

uint64_t *paging_small_entry(uintptr_t at)
{
    uint64_t *directory = descend(descend(level4, field(at, 47, 39)), field(at, 38, 30));
    uint64_t *table = descend(directory, field(at, 29, 21));
    return table ? &table[field(at, 20, 12)] : NULL;
}

uintptr_t paging_map_small(uintptr_t address, size_t size)
{
    for (uintptr_t at = address + SMALL_PAGES; at < address + SMALL_PAGES + size; at += PAGE_SIZE) {
        uint64_t *entry = paging_small_entry(at);
        if (!entry)
            return 0;
        *entry = (at - SMALL_PAGES) | TABLE | DIRTY;
    }
    return address + SMALL_PAGES;
}

bool paging_map_device(uintptr_t address)
{
    return map_page(address, PAGE | WRITE_THROUGH | UNCACHED);
}

bool paging_start(void)
{
    level5 = platform_allocate(PAGE_SIZE);
    level4 = descend(level5, 0);
    return paging_map(0, BIT(32));
}

uint64_t paging_root(bool five_levels)
{
    return (uintptr_t)(five_levels ? level5 : level4);
}
