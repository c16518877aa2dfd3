/* A word that one thread writes and another polls. What was written before it is seen after it. */
#pragma once

#include "runner/lib/base.h"

typedef volatile uint32_t Flag;

#define flag_set(flag, value) __atomic_store_n(flag, value, __ATOMIC_RELEASE)
#define flag_get(flag)        __atomic_load_n(flag, __ATOMIC_ACQUIRE)
