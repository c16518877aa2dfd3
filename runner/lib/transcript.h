/* What a thread did to its PMU for one window, in order, so that a reader can do the same (docs/formats.md).
 */
#pragma once

#include "runner/lib/line.h"

#define MAX_ACCESSES 64

typedef enum {
    ACCESS_WRMSR,
    ACCESS_RDMSR,
    ACCESS_RDPMC,
    ACCESS_STORE,
    ACCESS_LOAD,
    ACCESS_WRITE_LVT,
    ACCESS_READ_LVT,
    ACCESS_WRITE_CR4,
    ACCESS_INTERRUPTS,
    /* Under Linux: an event is opened. */
    ACCESS_PERF_TYPE,
    ACCESS_PERF_OPEN,
    ACCESS_PERF_CONFIG1,
    /* These have no number and no value. */
    ACCESS_RUN,
    ACCESS_CLEAR_BRANCHES,
    ACCESS_FAULT,
    ACCESS_KINDS
} AccessKind;

typedef struct {
    AccessKind kind;
    uint64_t number, value;
} Access;

/* Only `count` goes on when it is full. */
typedef struct {
    unsigned count;
    Access accesses[MAX_ACCESSES];
} Transcript;

void transcript_add(Transcript *transcript, AccessKind kind, uint64_t number, uint64_t value);
void transcript_copy(Transcript *to, const Transcript *from);

/* The most characters that it takes on a line, or more than any line has if some of it is lost. */
size_t transcript_room(const Transcript *transcript);
void transcript_print(const Transcript *transcript, Line *line, const char *key);
