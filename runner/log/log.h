/* The log (docs/formats.md): checksummed records. For the main thread alone. */
#pragma once

#include "runner/lib/line.h"

/* `boot`, of 24 bits, tells this boot's records from others in the same capture. */
void log_start(uint32_t boot);

/* Starts a record, to which the caller adds fields. There is one at a time. */
Line *log_begin(const char *type);
void log_commit(void);

/* A record with one `text` field, which is also shown on the screen. */
void log_say(const char *type, const char *format, ...) PRINTF(2);
void screen_say(const char *format, ...) PRINTF(1);
/* Says nothing if it has spoken in the last two seconds. */
void screen_progress(Text what, uint64_t done, uint64_t total);

/*
 * For long work, between its steps and while no record is begun: after some silence, logs that it goes on. No
 * timer does this, so a step that hangs stays silent. `microseconds` is how long the next step may take.
 */
void log_alive(uint64_t microseconds);

/* Records committed so far. */
uint64_t log_count(void);
