/* The one assertion of the native tests. Unlike assert, it cannot be compiled out. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            (void)fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition);                   \
            exit(EXIT_FAILURE);                                                                              \
        }                                                                                                    \
    } while (0)
