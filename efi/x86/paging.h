/*
 * The page tables that trials run under: an identity map that ring 3 may use. The firmware's own may forbid
 * that, or running a kernel that came in the plan.
 */
#pragma once

#include "runner/lib/base.h"

/* Maps the first 4 GiB. Each of these is false if memory ran out. */
bool paging_start(void);
bool paging_map(uintptr_t address, size_t size);
bool paging_map_device(uintptr_t address);
/* Maps the memory a second time, in pages of 4 KiB. Returns where, or 0. */
uintptr_t paging_map_small(uintptr_t address, size_t size);
/* The entry of such a page. */
uint64_t *paging_small_entry(uintptr_t at);

/* The value for CR3, below 4 GiB. */
uint64_t paging_root(bool five_levels);

typedef struct {
    uintptr_t start;
    size_t size; /* at most 2 MiB */
} PagingRange;

/* The same for tables in which only these two ranges and the small pages are writable. Each call remakes
 * them. */
uint64_t paging_fenced_root(bool five_levels, const PagingRange open[2]);
