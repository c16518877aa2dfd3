/* A plan that `pmuvet image` has put into the program's own file, for a boot that has no stick. */
#pragma once

#include "efi/platform.h"

/* Empty if there is none. It is loaded with the program, right after its last page. */
Text embedded_plan(uintptr_t image);
