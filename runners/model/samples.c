#include "samples.h"

#include "result.h"
#include "text.h"

#include <math.h>
#include <string.h>

bool is_time(const char *metric)
{
    static const char *const units[] = {"bytes", "_kib", "_mib", "_gib", "_kb", "_mb", "_gb"};
    for (size_t i = 0; i < COUNT(units); i++)
        if (strstr(metric, units[i]))
            return false;
    return true;
}

static struct numbers numbers_named(struct metrics metrics, const char *name)
{
    FOR_EACH_AT (metric, metrics)
        if (streq(metric->name, name))
            return metric->samples;
    return (struct numbers){0};
}

static struct numbers *numbers_to_extend(struct arena *arena, struct metrics *metrics,
                                         const char *name)
{
    FOR_EACH_AT (metric, *metrics)
        if (streq(metric->name, name))
            return &metric->samples;
    PUSH(arena, metrics, {.name = arena_text(arena, name)});
    return &metrics->items[metrics->length - 1].samples;
}

struct numbers result_samples(const struct result *result, const char *metric)
{
    return numbers_named(result->metrics, metric);
}

struct numbers result_course(const struct result *result, const char *name)
{
    return numbers_named(result->memory_over_time, name);
}

bool result_has_rounds(const struct result *result, const char *metric)
{
    return numbers_named(result->rounds, metric).length;
}

double result_round(const struct result *result, const char *metric, size_t index)
{
    struct numbers rounds = numbers_named(result->rounds, metric);
    return index < rounds.length ? rounds.items[index] : NO_ROUND;
}

void result_add_sample(struct arena *arena, struct result *result, const char *metric,
                       double sample)
{
    struct numbers *samples = numbers_to_extend(arena, &result->metrics, metric);
    if (samples->length < SAMPLE_LIMIT)
        PUSH(arena, samples, sample);
}

/* Puts `more` at `start`, where their samples are about to go. */
static void add_rounds(struct arena *arena, struct numbers *rounds, size_t start,
                       struct numbers more)
{
    rounds->length = rounds->length < start ? rounds->length : start;
    while (rounds->length < start)
        PUSH(arena, rounds, NO_ROUND);
    FOR_EACH (round, more)
        if (rounds->length < SAMPLE_LIMIT)
            PUSH(arena, rounds, round);
}

/* A record that is not closed has a line for each round. */
static bool continues_run(const struct result *result, const struct result *more)
{
    FOR_EACH_AT (it, more->rounds) {
        double last = result_round(result, it->name, result_samples(result, it->name).length - 1);
        double next = result_round(more, it->name, 0);
        if (last != NO_ROUND && floor(last / ROUNDS_PER_RUN) == floor(next / ROUNDS_PER_RUN))
            return true;
    }
    return false;
}

bool result_add_samples(struct arena *arena, struct result *result, const struct result *more)
{
    bool is_other_run = !continues_run(result, more);
    FOR_EACH_AT (it, more->rounds)
        add_rounds(arena, numbers_to_extend(arena, &result->rounds, it->name),
                   result_samples(result, it->name).length, it->samples);
    bool is_full = more->metrics.length;
    bool is_mixed = false;
    FOR_EACH_AT (metric, more->metrics) {
        size_t had = result_samples(result, metric->name).length;
        FOR_EACH (sample, metric->samples)
            result_add_sample(arena, result, metric->name, sample);
        size_t has = numbers_to_extend(arena, &result->metrics, metric->name)->length;
        is_full &= has >= SAMPLE_LIMIT;
        is_mixed |= had && has > had;
    }
    result->other_runs += is_other_run && is_mixed;
    return is_full;
}

void result_set_round(struct arena *arena, struct result *result, double round)
{
    FOR_EACH (name, result->measures) {
        if (round == NO_ROUND || !is_time(name) || !result_samples(result, name).length)
            continue;
        struct numbers *rounds = numbers_to_extend(arena, &result->rounds, name);
        PUSH(arena, rounds, round);
    }
}
