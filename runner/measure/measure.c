#include "runner/measure/measure.h"

#define DECLARE(name, ...) extern const Measure name##_measure;
#define ADDRESS(name, ...) &name##_measure,
MEASURES(DECLARE)

const Measure *measure_of(const Group *group)
{
    static const Measure *const measures[] = {MEASURES(ADDRESS)};
    return measures[group->measure - measure_syntaxes];
}
