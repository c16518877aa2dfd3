#include "model/state/faults.h"

const struct fault_kind fault_kinds[FAULTS] = {
#define FAULT(id, ...) [FAULT_##id] = {__VA_ARGS__},
#include "faults.def"
};
