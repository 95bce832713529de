#include "shared_rounds.h"

#include "statistics.h"

#include <math.h>

/* Between the levels of two rounds, beyond ordinary noise. */
#define STEP 1.25

struct shared_rounds shared_rounds_of(struct arena *arena, const struct result *from,
                                      const struct result *to, const char *metric)
{
    struct numbers before = result_samples(from, metric);
    struct numbers after = result_samples(to, metric);
    struct shared_rounds shared = {0};
    for (size_t own = 0; own < after.length; own++) {
        double round = result_round(to, metric, own);
        for (size_t other = 0; round != NO_ROUND && other < before.length; other++) {
            if (result_round(from, metric, other) != round)
                continue;
            shared.newer = shared.after.length ? shared.newer : own;
            PUSH(arena, &shared.before, before.items[other]);
            PUSH(arena, &shared.after, after.items[own]);
            break;
        }
    }
    return shared;
}

double ratio_of_medians(const struct result *from, const struct result *to, const char *metric)
{
    SCRATCH_ARENA(scratch);
    struct shared_rounds samples = {result_samples(from, metric), result_samples(to, metric), 0};
    if (result_has_rounds(from, metric) || result_has_rounds(to, metric))
        samples = shared_rounds_of(scratch, from, to, metric);
    if (!samples.before.length || !samples.after.length)
        return NAN;
    double base = median_of(samples.before);
    return base > 0 ? median_of(samples.after) / base : NAN;
}

/* It treats both sides alike, so that to go by it favours neither. */
static double level_of(struct shared_rounds rounds, size_t index)
{
    return rounds.before.items[index] * rounds.after.items[index];
}

static bool is_halfway(double low, double level, double high)
{
    return level > STEP * low && high > STEP * level;
}

struct shared_rounds steady_rounds(struct arena *arena, struct shared_rounds rounds)
{
    struct shared_rounds steady = {.newer = rounds.newer};
    for (size_t i = 0; i < rounds.after.length; i++) {
        if (i > 0 && i + 1 < rounds.after.length) {
            double last = level_of(rounds, i - 1);
            double next = level_of(rounds, i + 1);
            if (is_halfway(last, level_of(rounds, i), next) ||
                is_halfway(next, level_of(rounds, i), last))
                continue;
        }
        PUSH(arena, &steady.before, rounds.before.items[i]);
        PUSH(arena, &steady.after, rounds.after.items[i]);
    }
    return steady;
}
