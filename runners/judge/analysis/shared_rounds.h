/* The samples of a time that two cells took in the same rounds. No I/O. */
#pragma once

#include "result.h"

/* Samples at one index are of one round. */
struct shared_rounds {
    struct numbers before;
    struct numbers after;
    size_t newer; /* how many of the second cell's samples are newer than all of these */
};

struct shared_rounds shared_rounds_of(struct arena *arena, const struct result *from,
                                      const struct result *to, const char *metric);

/* The median of `to` over that of `from`. Another run met another load, so of samples that were
 * taken in rounds only the shared ones count. NAN if there is no ratio. */
double ratio_of_medians(const struct result *from, const struct result *to, const char *metric);

/* Without those in which the host's load changed, since there one side met it and the other did
 * not.
 */
struct shared_rounds steady_rounds(struct arena *arena, struct shared_rounds rounds);
