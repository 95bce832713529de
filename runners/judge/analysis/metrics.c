#include "metrics.h"

#include "shared_rounds.h"
#include "statistics.h"
#include "text.h"

#include <fnmatch.h>
#include <math.h>

#define RSS_PER_CALL "rss_bytes_per_call"

/* Below these, a rise is a large part of nothing. The first is what the cases call a leak; RSS
 * moves in whole pages. */
static double least_rise(const char *metric)
{
    if (streq(metric, "live_bytes_per_call"))
        return 16;
    if (streq(metric, RSS_PER_CALL))
        return 1024;
    if (streq(metric, "seconds"))
        return 0.1;
    return fnmatch("*_kib", metric, 0) == 0 ? 32 * 1024 : 0;
}

static struct texts compared_metrics(struct arena *arena, const struct result *result)
{
    struct texts names = {0};
    FOR_EACH (name, result->measures)
        PUSH(arena, &names, name);
    /* What a case that loops for a time comes to depends on how often it got round. */
    if (!*result->duration.text)
        texts_add_once(arena, &names, PEAK_RSS);
    return names;
}

static bool is_rise(const char *metric, double base, double rise, double threshold)
{
    return rise > threshold * fabs(base) && rise >= least_rise(metric);
}

static bool lie_above(struct numbers higher, struct numbers lower)
{
    FOR_EACH (one, higher)
        FOR_EACH (other, lower)
            if (one <= other)
                return false;
    return true;
}

static struct metric_change unpaired_change(const char *metric, struct numbers before,
                                            struct numbers after, double threshold)
{
    struct metric_change change = {
        .metric = metric,
        .from = median_of(before),
        .to = median_of(after),
        .samples = (int64_t)(before.length < after.length ? before.length : after.length),
        .p_value = 1,
    };
    double rise = change.to - change.from;
    change.has_fraction = change.from > 0 && isfinite(rise / change.from);
    change.fraction = change.has_fraction ? rise / change.from : 0;
    if (!is_rise(metric, change.from, rise, threshold))
        return change;
    double low = low_end_of(before);
    change.low_end_has_risen = is_rise(metric, low, low_end_of(after) - low, threshold);
    /* A heap grows in steps of 128 KiB or more, and one step reads as kilobytes a call in whichever
     * trials it falls. What grows with every call does so in every trial. */
    change.has_risen = change.low_end_has_risen || !streq(metric, RSS_PER_CALL);
    if (change.has_risen) {
        change.p_value = mann_whitney_greater(after, before);
        change.all_have_risen = lie_above(after, before);
    }
    return change;
}

/* Load scales both times of a round, and leaves their ratio. */
static struct metric_change paired_change(const char *metric, struct shared_rounds rounds,
                                          double threshold)
{
    SCRATCH_ARENA(scratch);
    struct metric_change change = unpaired_change(metric, rounds.before, rounds.after, threshold);
    change.is_paired = true;
    struct numbers logs = {0};
    for (size_t i = 0; i < rounds.after.length; i++) {
        double ratio = rounds.after.items[i] / rounds.before.items[i];
        if (!(ratio > 0 && isfinite(ratio) && change.has_fraction))
            return change;
        PUSH(scratch, &logs, log(ratio));
    }
    change.fraction = expm1(median_of(logs));
    change.has_risen = is_rise(metric, change.from, change.fraction * change.from, threshold);
    /* The first is blind to load. The second needs fewer samples where there is none. */
    change.p_value = change.has_risen ? fmin(signed_rank_greater(logs),
                                             mann_whitney_greater(rounds.after, rounds.before))
                                      : 1;
    return change;
}

/* By the rounds that both sides share, if there are enough and nothing since speaks against them.
 */
static struct metric_change change_of(const struct result *from, const struct result *to,
                                      const char *metric, double threshold)
{
    SCRATCH_ARENA(scratch);
    struct numbers before = result_samples(from, metric);
    struct numbers after = result_samples(to, metric);
    struct shared_rounds rounds = shared_rounds_of(scratch, from, to, metric);
    size_t shared = rounds.after.length;
    if (shared < FEWEST_SAMPLES && (shared < before.length || shared < after.length))
        return unpaired_change(metric, before, after, threshold);
    struct metric_change paired = paired_change(metric, steady_rounds(scratch, rounds), threshold);
    paired.samples = (int64_t)shared;
    if (paired.has_risen || rounds.newer < FEWEST_SAMPLES)
        return paired;
    after.length = rounds.newer;
    struct metric_change since = unpaired_change(metric, before, after, threshold);
    return since.has_risen ? since : paired;
}

struct metric_changes metric_changes(struct arena *arena, const struct result *from,
                                     const struct result *to, double threshold)
{
    struct metric_changes changes = {0};
    struct texts names = compared_metrics(arena, to);
    FOR_EACH (metric, names) {
        if (!result_samples(from, metric).length || !result_samples(to, metric).length)
            continue;
        struct metric_change change = change_of(from, to, metric, threshold);
        if (isfinite(change.to - change.from))
            PUSH(arena, &changes, change);
    }
    return changes;
}

bool has_lone_metric(const struct result *from, const struct result *to)
{
    SCRATCH_ARENA(scratch);
    struct texts names = compared_metrics(scratch, to);
    FOR_EACH (metric, names)
        if (!result_samples(from, metric).length != !result_samples(to, metric).length)
            return true;
    return false;
}

const char *short_number(struct arena *arena, double number)
{
    return arena_printf(arena, fabs(number) < 100 ? "%.3g" : "%.0f", number);
}

const char *signed_percent(struct arena *arena, double fraction)
{
    return arena_printf(arena, "%+.0f%%", fabs(fraction) <= 0.005 ? 0 : 100 * fraction);
}

const char *percent_after(struct arena *arena, const struct metric_change *change)
{
    if (!change->has_fraction)
        return "";
    /* Under a changing load, the median of the rounds' ratios is not the ratio of the medians. */
    bool follows = fabs(change->to / change->from - 1 - change->fraction) < 0.03;
    return arena_printf(arena, " (%s%s)", signed_percent(arena, change->fraction),
                        follows ? "" : " in back-to-back trials");
}

const char *metric_sentence(struct arena *arena, const struct metric_change *change)
{
    return arena_printf(arena, "%s %s -> %s%s", change->metric, short_number(arena, change->from),
                        short_number(arena, change->to), percent_after(arena, change));
}
