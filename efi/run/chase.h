/* The memory that a kernel's chase of pointers runs through, sized by what CPUID says of the caches. */
#pragma once

#include "plan/kernel.h"
#include "x86/identity.h"

/* As kernels/chase.inc numbers them: what holds all of the chase's lines. */
typedef enum { NO_CHASE, CHASE_L1, CHASE_L2, CHASE_L3, CHASE_MEMORY, CHASE_PAGES, CHASES } Chase;

/* How many lines, or pages, the chase visits: a power of two, or 0 if the caches allow no such chase. */
uint64_t chase_length(Chase chase, LeafReader read);

/* Gives a kernel that chases pointers its memory. False if there is none to be had. */
bool chase_prepare(const Kernel *kernel);
