/* The samples of a result's metrics, and the rounds in which those of its times were taken.
 *
 * A round is one trial of each cell of a case, back to back. Samples of two cells that have the
 * same round's number met the same load on the host, so they can be compared as a pair. */
#pragma once

#include "vector.h"

#include <stdint.h>

enum { SAMPLE_LIMIT = 32 }; /* of each metric */

/* A run numbers its rounds upwards from a random multiple of ROUNDS_PER_RUN. */
enum { NO_ROUND = 0, ROUNDS_PER_RUN = 1000 };

struct result;

/* Whether load on the host can change it: all but those whose name has a unit of memory. */
bool is_time(const char *metric);

/* None if it lacks the metric. */
struct numbers result_samples(const struct result *result, const char *metric);
/* A series of its memory_over_time. */
struct numbers result_course(const struct result *result, const char *name);
bool result_has_rounds(const struct result *result, const char *metric);
/* Of the sample at `index`. */
double result_round(const struct result *result, const char *metric, size_t index);

void result_add_sample(struct arena *arena, struct result *result, const char *metric,
                       double sample);
/* Adds the samples of `more` alone. Returns whether it now keeps as many as it ever will. */
bool result_add_samples(struct arena *arena, struct result *result, const struct result *more);
/* For the result of one trial. */
void result_set_round(struct arena *arena, struct result *result, double round);
