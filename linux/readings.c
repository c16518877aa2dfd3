#include "linux/readings.h"

/* An interrupt adds about one instruction or branch (Weaver, Terpstra and Moore, ISPASS 2013). */
#define MOST_ADDED 8

Reading readings_choose(const Reading readings[READINGS])
{
    unsigned quickest = 0;
    for (unsigned i = 1; i < READINGS; i++)
        if (readings[i].duration < readings[quickest].duration)
            quickest = i;
    const Reading *second = &readings[(quickest + 1) % READINGS],
                  *third = &readings[(quickest + 2) % READINGS];
    Reading chosen = readings[quickest];
    for (unsigned i = 0; i < MAX_SLOTS; i++) {
        int64_t excess = chosen.counts[i] - second->counts[i];
        if (second->counts[i] == third->counts[i] && excess > 0 && excess <= MOST_ADDED)
            chosen.counts[i] = second->counts[i];
    }
    return chosen;
}
