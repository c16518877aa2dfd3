/* A group's `script`: the steps of a small stack machine, which reads and writes registers (docs/formats.md).
 */
#pragma once

#include "runner/plan/syntax.h"

#define SCRIPT_VARIABLES 40

typedef enum {
    /* These have a number, which follows their letter. */
    OP_NUMBER,
    OP_GET,
    OP_SET,
    OP_LINE,
    OP_SKIP_IF_ZERO,
    OP_SKIP,
    /* Arithmetic, on two values. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_MORE,
    OP_AT_LEAST,
    /* Takes the result of the comparison just before it. */
    OP_EXPECT,
    /* Between these two, an exception is a value and does not end the script. */
    OP_CATCH,
    OP_CAUGHT,
    /* The rest ask the machine. */
    OP_RDMSR,
    OP_WRMSR,
    OP_RDPMC,
    OP_CPUID,
    OP_LOAD,
    OP_STORE,
    OP_TSC,
    OP_RUN,
    OP_STEP,
    OP_INTERRUPTS,
    OP_CLEAR_BRANCHES,
    OP_BRANCHES,
    OP_BRANCH_FROM,
    OP_BRANCH_TO,
    OP_RECORDED,
    OP_READ_LVT,
    OP_WRITE_LVT,
    OP_READ_CR4,
    OP_WRITE_CR4,
    OPCODES
} Opcode;

typedef struct {
    Opcode code;
    uint64_t number;
} Operation;

/* The first line whose expectation failed, or as a negative number one that raised an exception; else 0. */
typedef struct {
    int64_t line, observed, expected;
} ScriptResult;

/* What keeps a script from running. A rehearsal gives it as the result's `line`. */
typedef enum { NO_OBSTACLE, NEEDS_BUSY_COUNTER, NEEDS_DEBUG_STORE } ScriptObstacle;

/* Performs one of the machine's operations. Returns 0, or 1 more than the vector of an exception. */
typedef unsigned (*ScriptMachine)(void *context, Opcode code, const uint64_t *arguments, uint64_t *result);

bool script_is_sound(Text script);

/* It only ever skips forward, so it ends. With `to_the_end`, no failure ends it sooner. */
ScriptResult script_run(Text script, uint64_t *variables, bool to_the_end, ScriptMachine machine,
                        void *context);
