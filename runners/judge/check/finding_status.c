#include "finding_status.h"

#include "rate.h"
#include "statistics.h"
#include "text.h"

static const char *unversioned_name(struct arena *arena, const struct finding *finding)
{
    return findings_named_in(arena, finding_name(arena, finding)).items[0];
}

static bool has_one_like(const struct result *result, const struct finding *finding)
{
    SCRATCH_ARENA(scratch);
    FOR_EACH_AT (own, result->findings)
        if (streq(unversioned_name(scratch, own), unversioned_name(scratch, finding)))
            return true;
    return false;
}

static bool looked_for(const struct result *result, const struct finding *finding)
{
    const char *kind = finding_kind_names[finding->kind];
    return !kind || !variable_find(result->audit.not_run, kind);
}

static bool races_with_exit(const struct result *result)
{
    FOR_EACH_AT (finding, result->findings)
        if (finding->kind == CALL_DURING_EXIT)
            return true;
    return false;
}

/* A finding needs no luck, so one trial shows it. One that comes and goes is left to the tests.
 * Where threads already raced with the exit, luck can bring one. */
static void settle_new(struct arena *arena, struct pair *pair, const struct finding *finding)
{
    struct rate novel = rate_of_new_kinds(pair->to, false, pair->from);
    arena_append(arena, &pair->because, "; ", "the audit now finds %s",
                 finding_name(arena, finding));
    struct rate before = {0, rate_in_all_trials(pair->from).trials};
    bool may_be_luck =
        races_with_exit(pair->from) && !beyond_luck(fisher_exact_greater(novel, before));
    if (novel.failures == novel.trials && !may_be_luck)
        pair->state = STATE_NEW;
}

static bool are_found_as_before(const struct pair *pair)
{
    return pair->to->findings.length && pair->from->failures == pair->from->trials &&
           !rate_of_new_kinds(pair->to, false, pair->from).failures;
}

void settle_findings(struct arena *arena, struct pair *pair)
{
    const struct finding *unchecked = NULL;
    FOR_EACH_AT (finding, pair->to->findings) {
        if (has_one_like(pair->from, finding))
            continue;
        if (looked_for(pair->from, finding)) {
            settle_new(arena, pair, finding);
            return;
        }
        unchecked = finding;
    }
    if (unchecked) {
        pair->state = STATE_SUSPECT;
        pair->because = arena_printf(arena, "the audit finds %s, and could not look for it before",
                                     finding_name(arena, unchecked));
    } else if (pair->state == STATE_SUSPECT && are_found_as_before(pair)) {
        pair->state = STATE_ALREADY_FAILING;
        pair->because = "the audit finds what it found before";
    }
    FOR_EACH_AT (finding, pair->from->findings) {
        if (pair->state == STATE_FIXED && !looked_for(pair->to, finding)) {
            pair->state = STATE_ALREADY_FAILING;
            pair->because =
                arena_printf(arena, "the audit found %s, and could not look for it again",
                             finding_name(arena, finding));
        }
    }
}
