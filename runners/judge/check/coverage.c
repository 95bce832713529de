#include "coverage.h"

#include "comparable.h"
#include "labels.h"
#include "pair_status.h"
#include "statistics.h"
#include "text.h"

#include <math.h>

/* Over the pairs that have an answer on both sides. */
static void add_conditions(struct arena *arena, struct coverage *coverage, struct pairs pairs)
{
    struct texts present = {0};
    bool other_system = false;
    FOR_EACH_AT (pair, pairs) {
        if (!result_has_answer(pair->from) || !result_has_answer(pair->to))
            continue;
        SCRATCH_ARENA(scratch);
        struct texts differing = conditions_differing(scratch, pair->from, pair->to, 0);
        FOR_EACH (name, differing)
            texts_add_once(arena, &coverage->changed, name);
        conditions_present(arena, pair->from, &present);
        for (enum side side = FROM; side <= TO; side++) {
            const char *build = allocator_label(scratch, pair_side(pair, side));
            if (*pair_side(pair, side)->allocator_version && !texts_have(coverage->builds, build))
                PUSH(arena, &coverage->builds, arena_text(arena, build));
        }
        other_system |= !streq(pair->from->host.os, pair->to->host.os);
    }
    if (other_system)
        PUSH(arena, &coverage->changed, "OS release");
    FOR_EACH (name, present)
        if (!texts_have(coverage->changed, name))
            PUSH(arena, &coverage->same, name);
}

static void add_bound(struct coverage *coverage, struct pairs pairs)
{
    FOR_EACH_AT (pair, pairs) {
        bool is_clean =
            pair->state == STATE_CLEAN || (pair->state == STATE_ACCEPTED && !pair->to->failures);
        if (!is_clean || !pair_vouches(pair))
            continue;
        struct rate seen = rate_with_shared(pair->to);
        bool is_fewest = !coverage->fewest_trials || seen.trials < coverage->fewest_trials;
        double bound = is_fewest || seen.failures ? clopper_pearson_upper(seen) : 0;
        if (is_fewest)
            coverage->fewest_trials = seen.trials;
        coverage->fresh_trials += seen.trials - pair->to->shared_trials;
        coverage->shared_trials += pair->to->shared_trials;
        if (bound > coverage->weakest_bound)
            coverage->weakest_bound = bound;
    }
}

static void add_numbers(struct arena *arena, struct coverage *coverage, struct pairs pairs)
{
    struct map by_metric = {0};
    FOR_EACH_AT (pair, pairs) {
        FOR_EACH_AT (change, pair->metrics) {
            if (!change->has_fraction)
                continue;
            struct numbers *fractions = MAP_AT(arena, &by_metric, change->metric, struct numbers);
            PUSH(arena, fractions, change->fraction);
        }
    }
    FOR_EACH_AT (entry, by_metric)
        PUSH(arena, &coverage->numbers,
             {entry->key, median_of(*(const struct numbers *)entry->value)});
}

static void add_loops(struct arena *arena, struct coverage *coverage, const struct sides *sides,
                      struct pairs pairs, enum side side)
{
    int64_t cells = 0;
    double least_share = 1;
    const struct pair *worst = NULL;
    FOR_EACH_AT (pair, pairs) {
        if (!pair_vouches(pair))
            continue;
        struct loops own = loops_of(pair_side(pair, side));
        coverage->loops[side].seconds += own.seconds;
        coverage->loops[side].iterations += own.iterations;
        if (!loops_differ(pair->from, pair->to))
            continue;
        double share = own.per_trial / loops_of(pair_side(pair, !side)).per_trial;
        cells += share < 1;
        if (share < least_share) {
            least_share = share;
            worst = pair;
        }
    }
    if (worst)
        PUSH(arena, &coverage->uneven_loops,
             arena_printf(arena,
                          "%s made far fewer iterations on %s, and so tested it less: up to %.0f%% "
                          "fewer (%s: %.0f -> %.0f in a trial)",
                          plural(arena, cells, "cell"), sides->name[side], 100 * (1 - least_share),
                          worst->to->cell.axis[AXIS_CASE], loops_of(worst->from).per_trial,
                          loops_of(worst->to).per_trial));
}

/* `cases` has the longest duration of each. One long loop says nothing of the other cases. */
static const char *loops_not_covered(struct arena *arena, struct map cases)
{
    double shortest = INFINITY;
    double longest = 0;
    FOR_EACH_AT (entry, cases) {
        double seconds = *(const double *)entry->value;
        shortest = seconds > 0 ? fmin(shortest, seconds) : shortest;
        longest = fmax(longest, seconds);
    }
    if (longest == 0)
        return "long loops";
    int64_t longer = 0;
    FOR_EACH_AT (entry, cases)
        longer += *(const double *)entry->value > shortest;
    const char *except =
        longer ? arena_printf(arena, " (%s ran up to %g s)", plural(arena, longer, "case"), longest)
               : "";
    return arena_printf(arena, "loops longer than %g s%s, and the memory that loops take", shortest,
                        except);
}

static void add_limits(struct arena *arena, struct coverage *coverage, const struct query *query,
                       struct pairs pairs)
{
    struct map cases = {0};
    bool any_gpu = false;
    bool several_gpus = false;
    int one_sided = 0;
    int64_t stale = 0;
    FOR_EACH_AT (pair, pairs) {
        if (!pair_vouches(pair))
            continue;
        coverage->compared++;
        double *longest = MAP_AT(arena, &cases, pair->to->cell.axis[AXIS_CASE], double);
        *longest = fmax(*longest, pair->to->duration.value);
        one_sided += pair->state == STATE_CLEAN && has_lone_metric(pair->from, pair->to);
        stale += pair->from->stale_trials + pair->to->stale_trials;
        any_gpu |= *pair->to->gpu != '\0';
        several_gpus |= texts_have(pair->to->needs, "two-devices");
        coverage->user_mode_only |= is_half_an_upgrade(query, pair) || pair->to->user_mode_only;
    }
    if (!cases.length)
        return;
    size_t unused = 0;
    FOR_EACH (name, query->names.ordinary_cases)
        unused += !map_get(&cases, name);

    struct texts *limits = &coverage->not_covered;
    if (coverage->user_mode_only)
        PUSH(arena, limits, "the kernel module, where only the user-mode library ran");
    if (!any_gpu || !several_gpus)
        PUSH(arena, limits, any_gpu ? "several GPUs" : "any use of a GPU");
    PUSH(arena, limits, loops_not_covered(arena, cases));
    if (one_sided)
        PUSH(arena, limits,
             arena_printf(arena, "a metric that only one side has, in %s",
                          plural(arena, one_sided, "cell")));
    if (stale)
        PUSH(arena, limits,
             arena_printf(arena, "%s from more than %g days ago, set aside for fresh ones",
                          plural(arena, stale, "trial"), query->max_age));
    if (unused)
        PUSH(arena, limits,
             arena_printf(arena, "%zu of the %zu ordinary CUDA cases", unused,
                          query->names.ordinary_cases.length));
}

static void add_outsiders(struct arena *arena, struct coverage *coverage, const struct sides *sides,
                          struct pairs pairs)
{
    struct map by_reason = {0};
    struct map hosts = {0};
    FOR_EACH_AT (pair, pairs) {
        if (pair->state == STATE_OUTSIDE)
            ++*MAP_AT(arena, &by_reason, pair->because, int64_t);
        if (pair->to)
            map_add(arena, &hosts, pair->to->host_label);
    }
    FOR_EACH_AT (entry, by_reason)
        PUSH(arena, &coverage->not_covered,
             arena_printf(arena, "%s (%s)", plural(arena, *(const int64_t *)entry->value, "cell"),
                          entry->key));
    FOR_EACH (result, sides->results[TO])
        if (map_add(arena, &hosts, result->host_label))
            PUSH(arena, &coverage->not_covered,
                 arena_printf(arena, "other runs, on %s", result->host_label));
}

struct coverage coverage_of(struct arena *arena, const struct query *query,
                            const struct sides *sides, struct pairs pairs)
{
    struct coverage coverage = {0};
    add_conditions(arena, &coverage, pairs);
    add_bound(&coverage, pairs);
    add_numbers(arena, &coverage, pairs);
    add_loops(arena, &coverage, sides, pairs, TO);
    add_loops(arena, &coverage, sides, pairs, FROM);
    add_limits(arena, &coverage, query, pairs);
    add_outsiders(arena, &coverage, sides, pairs);
    return coverage;
}
