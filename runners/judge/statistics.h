/* The statistics behind the judge's statements. No I/O. */
#pragma once

#include "value.h"

struct rate {
    int64_t failures;
    int64_t trials;
};

/* Fisher's exact test, one-sided: the chance that `worse` would fail at least as often as it did,
 * if both had one rate. */
double chance_of_excess(struct rate worse, struct rate better);

/* Of a list of numbers, which must not be empty. */
double median_of(const value *samples);
