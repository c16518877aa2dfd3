/* Records that repeat a line of the plan, so that a report follows from the log alone. */
#pragma once

#include "runner/lib/line.h"
#include "runner/plan/syntax.h"

/* Adds the line's fields, but for those whose keys are listed in `left_out`, with commas between them. */
void echo_fields(Line *record, const PlanLine *line, const char *left_out);
/* Adds `skip`, unless it is empty, and the judge's part, and commits the record. */
void echo_end(Line *record, const PlanLine *line, Text skip);

/* Copies a line that only the judge reads. */
void echo_about(const PlanLine *line);
