#include "measure/measure.h"

extern const Measure count_measure, overflow_measure, sample_measure, pebs_measure, script_measure;

const MeasureSyntax *measure_find(Text name)
{
    static const Measure *const measures[] = {&count_measure, &overflow_measure, &sample_measure,
                                              &pebs_measure, &script_measure};
    for (size_t i = 0; i < LENGTH(measures); i++)
        if (text_is(name, measures[i]->syntax.name))
            return &measures[i]->syntax;
    return NULL;
}
