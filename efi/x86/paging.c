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
#define TABLE         (PRESENT | WRITABLE | USER | ACCESSED)
#define PAGE          (TABLE | DIRTY | LARGE)
#define TABLE_ENTRIES 512
#define LARGE_SIZE    BIT(21)
/* Far above all that is mapped to itself. */
#define SMALL_PAGES BIT(46)

/* Two ranges can each need a table below the root at three levels, and cross into one more at two. */
#define FENCE_TABLES 12

static uint64_t *level5, *level4;
static uint64_t (*fence_tables)[TABLE_ENTRIES];
static unsigned fence_tables_used;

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
    fence_tables = platform_allocate(FENCE_TABLES * sizeof *fence_tables);
    return fence_tables && paging_map(0, BIT(32));
}

uint64_t paging_root(bool five_levels)
{
    return (uintptr_t)(five_levels ? level5 : level4);
}

/* A table of its own for what the entry maps, in which nothing is writable. */
static uint64_t *read_only_copy(uint64_t entry)
{
    if (fence_tables_used == FENCE_TABLES)
        __builtin_trap();
    uint64_t *copy = fence_tables[fence_tables_used++];
    const uint64_t *original = (const uint64_t *)(entry & ~(PAGE_SIZE - 1));
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        copy[i] = (entry & LARGE ? (entry & ~LARGE) + i * PAGE_SIZE : original[i]) & ~WRITABLE;
    return copy;
}

static void open_page(uint64_t *table, uintptr_t page)
{
    for (unsigned shift = 39; shift > 12; shift -= 9) {
        uint64_t *entry = &table[field(page, shift + 8, shift)];
        if (!(*entry & WRITABLE))
            *entry = (uintptr_t)read_only_copy(*entry) | TABLE;
        table = (uint64_t *)(*entry & ~(PAGE_SIZE - 1));
    }
    table[field(page, 20, 12)] |= WRITABLE;
}

uint64_t paging_fenced_root(bool five_levels, const PagingRange open[2])
{
    fence_tables_used = 0;
    uint64_t *root = read_only_copy((uintptr_t)level4);
    root[field(SMALL_PAGES, 47, 39)] = level4[field(SMALL_PAGES, 47, 39)];
    for (const PagingRange *range = open; range < open + 2; range++)
        for (uintptr_t at = range->start & ~(PAGE_SIZE - 1); at < range->start + range->size; at += PAGE_SIZE)
            open_page(root, at);
    if (!five_levels)
        return (uintptr_t)root;
    uint64_t *top = read_only_copy((uintptr_t)level5);
    top[0] = (uintptr_t)root | TABLE;
    return (uintptr_t)top;
}
