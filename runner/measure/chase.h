/*
 * Memory beyond a kernel's scratch: what a chase of pointers runs through, sized by what CPUID says of the
 * caches, and the areas of a user's snippet.
 */
#pragma once

#include "runner/cpu/identity.h"
#include "runner/plan/kernel.h"

/* As kernels/chase.inc and snippets.py number them. A chase is named for what holds all of its lines. */
typedef enum {
    NO_CHASE,
    CHASE_L1,
    CHASE_L2,
    CHASE_L3,
    CHASE_MEMORY,
    CHASE_PAGES,
    SNIPPET_AREAS,
    CHASES
} Chase;

Chase chase_of(const Kernel *kernel);

/* How many lines, or pages, the chase visits: a power of two, or 0 if the caches allow no such chase. */
uint64_t chase_length(Chase chase, LeafReader read);

/* Gives a kernel the memory that it asks for. False if there is none to be had. */
bool chase_prepare(const Kernel *kernel);

/* The offset at which a kernel's code ends, and what chase_prepare writes begins. */
uint32_t chase_code_end(const Kernel *kernel);
