/* The time of day, as the machine's own clock has it. */
#pragma once

typedef struct {
    unsigned year; /* 0 if the clock cannot be read */
    unsigned month, day, hour, minute, second;
} Date;
