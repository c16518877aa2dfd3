/* The firmware's side of docs/formats.md: takes the host's messages, and says what to answer. Needs no
 * hardware.
 */
#pragma once

#include "runner/lib/line.h"

#define MAX_DELIVERY_SIZE BIT(24)
#define MAX_SKIPS         64

/* What makes a boot part of one run. */
typedef struct {
    char run[33];
    char resumes[7];
    uint32_t skip_count;
    uint64_t skip[MAX_SKIPS]; /* trials that hung or reset the machine */
} Attempt;

typedef struct {
    Text plan;    /* the stick's, until another has arrived */
    char *buffer; /* of `capacity` bytes */
    size_t capacity, size;
    Attempt attempt;
    bool started;
} Delivery;

/* False if `line` holds no good message. `answer` is left empty if none is due. */
bool delivery_take(Delivery *delivery, Text line, Line *answer);

/* Adds the checksum and the line's end to a message. */
void delivery_seal(Line *message);

bool attempt_skips(const Attempt *attempt, uint64_t trial);
/* False if the list is full. */
bool attempt_add_skip(Attempt *attempt, uint64_t trial);
