/* The load beside the runner. */
#pragma once

/* Branches, loads and stores for ever, so that a count which takes in another process shows it. */
_Noreturn void busy_run(void);
