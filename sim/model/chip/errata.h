/* Published errata. The vendors give no sizes, so each effect is an assumption, and says so. */
#pragma once

#include "model/core/erratum.h"

/* Ends with a row that has no ID. */
extern const struct erratum errata[];
