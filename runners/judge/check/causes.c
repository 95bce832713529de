#include "causes.h"

#include "json_helpers.h"
#include "statistics.h"
#include "support.h"
#include "text.h"
#include "workloads.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* So that the noise of the next run does not pass the limit that is proposed. */
#define HEADROOM 1.2

static double size_of(const struct pair *pair, const struct flaw *flaw)
{
    if (flaw->change)
        return flaw->change->has_fraction ? flaw->change->fraction : flaw->change->to;
    struct rate rate = failure_rate(pair->to);
    return rate.trials ? (double)rate.failures / (double)rate.trials : 0;
}

static const char *key_of(struct arena *arena, const struct verdict *verdict,
                          const struct pair *pair, const struct flaw *flaw)
{
    if (!flaw)
        return pair->because;
    const struct known_issue *issue = pair_issue(pair, verdict->issues);
    const char *what = flaw->change ? flaw->change->metric : issue ? issue->id : pair->to->reason;
    return arena_printf(arena, "%s %s", what, flaw->acceptance ? flaw->acceptance->where : "");
}

static void add(struct arena *arena, struct map *by_key, const struct verdict *verdict,
                const struct pair *pair, const struct flaw *flaw)
{
    enum state state = flaw ? flaw->state : pair->state;
    state = state == STATE_NEW ? STATE_WORSE : state;
    enum effect effect = !flaw                           ? EFFECT_NO_COMPARISON
                         : !flaw->change                 ? EFFECT_FAILURE
                         : is_time(flaw->change->metric) ? EFFECT_TIME
                                                         : EFFECT_MEMORY;
    const char *key =
        arena_printf(arena, "%d %d %s", effect, state, key_of(arena, verdict, pair, flaw));
    struct cause *cause = MAP_AT(arena, by_key, key, struct cause);
    if (!cause->worst || (flaw && size_of(pair, flaw) > size_of(cause->worst, cause->flaw)))
        *cause = (struct cause){effect, state, cause->pairs, pair, flaw};
    PUSH(arena, &cause->pairs, pair);
}

static int largest_first(const void *left, const void *right)
{
    const struct cause *a = left;
    const struct cause *b = right;
    if (a->pairs.length != b->pairs.length)
        return a->pairs.length < b->pairs.length ? 1 : -1;
    if (a->worst != b->worst)
        return a->worst < b->worst ? -1 : 1;
    return (a->flaw > b->flaw) - (a->flaw < b->flaw);
}

struct causes causes_of(struct arena *arena, const struct verdict *verdict)
{
    struct map by_key = {0};
    FOR_EACH_AT (pair, verdict->comparison.pairs) {
        if (!pair->compared)
            add(arena, &by_key, verdict, pair, NULL);
        FOR_EACH_AT (flaw, pair->flaws)
            add(arena, &by_key, verdict, pair, flaw);
    }
    struct causes causes = {0};
    FOR_EACH_VALUE (const struct cause, cause, by_key)
        PUSH(arena, &causes, *cause);
    SORT(causes, largest_first);
    return causes;
}

struct texts cases_still_broken(struct arena *arena, const struct verdict *verdict)
{
    SCRATCH_ARENA(scratch);
    struct results after = {0};
    FOR_EACH_AT (pair, verdict->comparison.pairs)
        if (pair->state == STATE_ALREADY_FAILING && pair->compared)
            PUSH(scratch, &after, pair->to);
    struct yardstick yardstick = yardstick_of(scratch, after, verdict->issues);
    struct texts cases = {0};
    FOR_EACH (result, after)
        if (rules_build_out(result, &yardstick))
            texts_add_once(arena, &cases, result->cell.axis[AXIS_CASE]);
    return cases;
}

struct texts cause_names(struct arena *arena, const struct cause *cause, enum axis axis)
{
    struct texts names = {0};
    FOR_EACH (pair, cause->pairs)
        texts_add_once(arena, &names, cell_name_today(&pair_either(pair, TO)->cell, axis));
    return names;
}

/* A string of JSON is one of YAML too. */
static const char *as_yaml(struct arena *arena, const char *name)
{
    AUTO_JSON json_t *text = new_text(name);
    bool is_plain = fnmatch("*[!A-Za-z0-9_./+-]*", name, 0) != 0;
    return is_plain ? name : arena_text(arena, one_line(text));
}

static void add_key(struct arena *arena, const char **entry, const char *key, struct texts names)
{
    const char *list = "";
    FOR_EACH (name, names)
        arena_append(arena, &list, ", ", "%s", as_yaml(arena, name));
    arena_append(arena, entry, ", ", names.length == 1 ? "%s: %s" : "%s: [%s]", key, list);
}

/* Of a driver its branch, as 595, unless both sides are of one. */
static const char *side_to_accept(struct arena *arena, const struct pair *pair, enum side side,
                                  enum axis axis)
{
    const struct result *result = pair_side(pair, side);
    const char *version = result->libcuda_version;
    if (axis != AXIS_DRIVER || !*version)
        return cell_name_today(&result->cell, axis);
    size_t branch = strcspn(version, ".");
    bool is_shared = strncmp(version, pair_side(pair, !side)->libcuda_version, branch + 1) == 0;
    return is_shared ? version : arena_printf(arena, "%.*s", (int)branch, version);
}

static void add_rate(struct arena *arena, const char **entry, const struct cause *cause)
{
    struct texts outcomes = {0};
    double bound = 0;
    FOR_EACH (pair, cause->pairs) {
        bound = fmax(bound, clopper_pearson_upper(failure_rate(pair->to)));
        FOR_EACH_AT (outcome, pair->to->outcomes)
            if (is_failure(outcome->signature.outcome))
                texts_add_once(arena, &outcomes, outcome_name(outcome->signature.outcome));
    }
    add_key(arena, entry, "outcome", outcomes);
    arena_append(arena, entry, ", ", "limit: %.0f%%", fmin(100, 5 * ceil(20 * bound)));
}

static void add_rise(struct arena *arena, const char **entry, const struct cause *cause)
{
    const struct metric_change *worst = cause->flaw->change;
    bool has_fractions = true;
    double highest = worst->to;
    FOR_EACH (pair, cause->pairs) {
        FOR_EACH_AT (change, pair->metrics) {
            if (streq(change->metric, worst->metric)) {
                has_fractions &= change->has_fraction;
                highest = fmax(highest, change->to);
            }
        }
    }
    arena_append(arena, entry, ", ", "metric: %s", as_yaml(arena, worst->metric));
    if (has_fractions)
        arena_append(arena, entry, ", ", "limit: +%.0f%%",
                     10 * ceil(10 * ((1 + worst->fraction) * HEADROOM - 1)));
    else
        arena_append(arena, entry, ", ", "limit: %.0f", fmax(0, ceil(highest * HEADROOM)));
}

static const char *entry_for(struct arena *arena, const struct cause *cause, enum axis axis)
{
    bool fails = cause->effect == EFFECT_FAILURE;
    const char *entry = axis == AXIS_DRIVER ? "" : arena_printf(arena, "axis: %s", axis_name(axis));
    for (enum side side = FROM; side <= TO; side++)
        arena_append(arena, &entry, ", ", "%s: %s", side == FROM ? "from" : "to",
                     as_yaml(arena, side_to_accept(arena, cause->worst, side, axis)));
    add_key(arena, &entry, "case", cause_names(arena, cause, AXIS_CASE));
    /* A rise that glibc shares is not the allocator's doing. */
    struct texts allocators = cause_names(arena, cause, AXIS_ALLOCATOR);
    if (axis != AXIS_ALLOCATOR && (fails || !texts_have(allocators, "glibc")))
        add_key(arena, &entry, "allocator", allocators);
    (fails ? add_rate : add_rise)(arena, &entry, cause);
    return arena_printf(arena, "- {%s, reason: \"\"}", entry);
}

struct texts entries_to_accept(struct arena *arena, const struct verdict *verdict)
{
    struct causes causes = causes_of(arena, verdict);
    struct texts entries = {0};
    FOR_EACH_AT (cause, causes)
        if (cause->state == STATE_WORSE &&
            (cause->flaw->change || !outputs_differ(cause->worst->from, cause->worst->to)))
            PUSH(arena, &entries, entry_for(arena, cause, verdict->comparison.axis));
    return entries;
}
