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

/* Whether luck would do that no more than once in 20 times. */
bool beyond_luck(double chance);

/* The rate that the true one is below, with 95% confidence (Clopper-Pearson, one-sided). */
double rate_bound(struct rate seen);

/* How many trials without a failure bound the rate below `rate`. */
int64_t trials_to_bound(double rate);

/* The Mann-Whitney test, exact and one-sided: the chance that the samples of `higher` would outrank
 * those of `lower` at least as they do, if all had one source. It takes the first 32 of each. */
double chance_of_shift(const value *higher, const value *lower);

/* The Benjamini-Hochberg procedure: of `chances`, those up to the result are discoveries. If no
 * test has anything to find, there is one with a chance of at most `level`. Sorts `chances`. */
double discovery_threshold(double *chances, size_t count, double level);

/* Of a list of numbers, which must not be empty. */
double median_of(const value *samples);
