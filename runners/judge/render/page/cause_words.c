#include "cause_words.h"

#include "accepting.h"
#include "excess.h"
#include "labels.h"
#include "text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

/* Evidence that leaves room for a higher rate of failure is thin. */
#define THIN 0.1

const char *verdict_title(struct arena *arena, const struct verdict *verdict)
{
    AUTO_FREE char *name = xasprintf("%s", verdict_name(verdict));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? ' ' : toupper((unsigned char)*at));
    return arena_printf(arena, "%s: %s -> %s%s", name, verdict->comparison.from,
                        verdict->comparison.to,
                        verdict->coverage.user_mode_only ? " (user-mode library only)" : "");
}

const char *effects_sentence(struct arena *arena, const struct verdict *verdict,
                             struct causes causes)
{
    static const char *const words[][3] = {
        [EFFECT_FAILURE] = {"no new failure", "new failure", "new failures"},
        [EFFECT_TIME] = {"no slowdown", "slowdown", "slowdowns"},
        [EFFECT_MEMORY] = {"no rise in memory use", "rise in memory use", "rises in memory use"},
    };
    const char *sentence = "";
    int64_t accepted = 0;
    int64_t undecided = 0;
    for (enum effect effect = 0; effect < COUNT(words); effect++) {
        size_t count = 0;
        FOR_EACH_AT (cause, causes)
            count += cause->effect == effect && cause->state == STATE_WORSE;
        if (count)
            arena_append(arena, &sentence, ", ", "%zu %s", count, words[effect][1 + (count > 1)]);
        else
            arena_append(arena, &sentence, ", ", "%s", words[effect][0]);
    }
    FOR_EACH_AT (cause, causes) {
        accepted += cause->state == STATE_ACCEPTED;
        undecided += cause->state == STATE_SUSPECT;
    }
    if (accepted)
        arena_append(arena, &sentence, ", ", "apart from %s",
                     plural(arena, accepted, "accepted regression"));
    if (undecided)
        arena_append(arena, &sentence, "; ", "%s undecided", plural(arena, undecided, "change"));
    return arena_printf(arena, "Found%s: %s.", verdict->reasons.length ? " so far" : "", sentence);
}

static const char *advice_on_green(struct arena *arena, const struct verdict *verdict)
{
    const char *steps = "";
    struct texts broken = cases_still_broken(arena, verdict);
    if (broken.length)
        steps = arena_printf(arena,
                             "Beware that %s already %s, which rules out the build; "
                             "./allocmatrix report says why.",
                             some_of(arena, broken, 1), broken.length > 1 ? "fail" : "fails");
    if (verdict->coverage.weakest_bound > THIN && !verdict->query->max_rate)
        arena_append(arena, &steps, " ",
                     "The evidence is thin, so add --max-rate %g%% before you rely on it.",
                     100 * THIN);
    if (verdict->comparison.user_mode_only)
        arena_append(arena, &steps, " ", "Try the kernel module of %s on one host first.",
                     verdict->comparison.to);
    return *steps ? steps : "Go ahead, as far as these tests cover what you run.";
}

/* A refusal comes first, since no run makes up for it. */
static const char *advice_on_unknown(struct arena *arena, const struct verdict *verdict)
{
    int64_t refused = 0;
    const char *reason = NULL;
    FOR_EACH_AT (pair, verdict->comparison.pairs) {
        if (pair->state != STATE_MISSING || !pair->to || pair->to->verdict != OUTCOME_UNSUPPORTED)
            continue;
        refused++;
        reason = pair->to->reason;
    }
    const char *advice = "Do not switch yet.";
    if (refused)
        arena_append(arena, &advice, " ",
                     "CUDA refused to start in %s on %s: %s. Another run there will not help.",
                     plural(arena, refused, "cell"), verdict->comparison.to, reason);
    if (verdict->hosts.length)
        arena_append(arena, &advice, " ",
                     "Run the command below for the %sevidence that is missing.",
                     refused ? "other " : "");
    else if (!refused)
        arena_append(arena, &advice, " ", "First settle what the evidence lacks.");
    if (verdict->mixture && *verdict->mixture)
        arena_append(arena, &advice, " ", "%s", verdict->mixture);
    return advice;
}

const char *what_to_do(struct arena *arena, const struct verdict *verdict)
{
    bool fails = false;
    FOR_EACH_AT (pair, verdict->comparison.pairs)
        FOR_EACH_AT (flaw, pair->flaws)
            fails |= !flaw->change && flaw->state <= STATE_WORSE;
    const char *advice = "See whether what got worse concerns your programs. If not, accept it.";
    if (fails)
        advice = arena_printf(arena,
                              "Stay on %s until each new failure is fixed, worked around, or known "
                              "not to concern your programs.",
                              verdict->comparison.from);
    if (verdict->exit_code == EXIT_NEW_FAILURE && verdict->reasons.length)
        arena_append(arena, &advice, " ", "Evidence is missing too, so there may be more.");
    if (verdict->exit_code == EXIT_NO_ANSWER)
        advice = advice_on_unknown(arena, verdict);
    if (verdict->exit_code == EXIT_NOTHING_NEW)
        advice = advice_on_green(arena, verdict);
    return arena_printf(arena, "What to do: %s", advice);
}

const char *bound_sentence(struct arena *arena, const struct coverage *coverage)
{
    /* Rounded up, so that it never claims more than the trials do. */
    double percent = 100 * coverage->weakest_bound;
    double step = percent < 1 ? 1000 : 10;
    return arena_printf(
        arena, "Each clean cell fails less than %g%% of the time (95%% confidence, at least %s)",
        ceil(percent * step - 1e-6) / step, plural(arena, coverage->fewest_trials, "trial"));
}

const char *shared_sentence(struct arena *arena, const struct coverage *coverage)
{
    return arena_printf(arena,
                        "Of the clean cells' trials, %" PRId64 " had a fresh process, and %" PRId64
                        " shared one with other cases",
                        coverage->fresh_trials, coverage->shared_trials);
}

const char *loops_sentence(struct arena *arena, const struct coverage *coverage)
{
    const struct loops *loops = coverage->loops;
    return arena_printf(arena, "Loops: %.0f iterations in %s s before, %.0f in %s s after",
                        loops[FROM].iterations, short_number(arena, loops[FROM].seconds),
                        loops[TO].iterations, short_number(arena, loops[TO].seconds));
}

const char *accepting_title(struct arena *arena, struct acceptances accepted)
{
    return arena_printf(arena, "To accept after review, add this with a reason to %s",
                        accepted.file);
}

const char *where_to_run(struct arena *arena, struct texts hosts, size_t index)
{
    return arena_printf(arena, "Run it %son a host with %s.",
                        index ? "again, with the same records, " : "", hosts.items[index]);
}

const char *some_of(struct arena *arena, struct texts names, size_t most)
{
    size_t all = names.length;
    if (all < 2)
        return texts_joined(arena, names, "");
    names.length = all > most ? most : all - 1;
    const char *last =
        all > most ? arena_printf(arena, "%zu more", all - most) : names.items[all - 1];
    return arena_printf(arena, "%s and %s", texts_joined(arena, names, ", "), last);
}

static const char *builds_phrase(struct arena *arena, const struct cause *cause)
{
    struct texts builds = {0};
    FOR_EACH (pair, cause->pairs) {
        const struct result *result = pair_either(pair, TO);
        texts_add_once(arena, &builds,
                       *result->allocator_version ? allocator_label(arena, result)
                                                  : result->cell.axis[AXIS_ALLOCATOR]);
    }
    return builds.length > 2 && texts_have(builds, "glibc")
               ? arena_printf(arena, "glibc and %zu other builds", builds.length - 1)
               : some_of(arena, builds, 3);
}

/* With each name that they all share, where other cells of their cases have another and it is not
 * the one that goes without saying. */
static const char *cells_of(struct arena *arena, const struct verdict *verdict,
                            const struct cause *cause)
{
    struct texts cases = cause_names(arena, cause, AXIS_CASE);
    const char *text =
        arena_printf(arena, "%s of %s", plural(arena, (int64_t)cause->pairs.length, "cell"),
                     cases.length > 1 ? some_of(arena, cases, 2)
                                      : case_label(arena, pair_either(cause->worst, TO)));
    if (verdict->comparison.axis != AXIS_ALLOCATOR)
        arena_append(arena, &text, ", ", "under %s", builds_phrase(arena, cause));
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis == AXIS_CASE || axis == AXIS_ALLOCATOR || axis == verdict->comparison.axis)
            continue;
        struct texts names = cause_names(arena, cause, axis);
        bool has_other = false;
        FOR_EACH_AT (pair, verdict->comparison.pairs)
            has_other |= pair->compared && !cell_is(&pair->to->cell, axis, names.items[0]) &&
                         texts_have(cases, pair->to->cell.axis[AXIS_CASE]);
        if (names.length == 1 && has_other && !streq(names.items[0], axis_implied(axis)))
            arena_append(arena, &text, ", ", "%s %s", axis_name(axis), names.items[0]);
    }
    return text;
}

static const char *amount(struct arena *arena, const char *metric, double number)
{
    static const struct {
        const char *glob;
        double step;
        const char *units[4];
    } scales[] = {
        {"*_ns", 1000, {"ns", "us", "ms"}},
        {"*_ms", 1000, {"ms", "s"}},
        {"seconds", 1, {"s"}},
        {"*_kib", 1024, {"KiB", "MiB", "GiB"}},
        {"*_mib*", 1024, {"MiB", "GiB"}},
        {"*bytes*", 1024, {"bytes", "KiB", "MiB"}},
    };
    for (size_t i = 0; i < COUNT(scales); i++) {
        if (fnmatch(scales[i].glob, metric, 0) != 0)
            continue;
        const char *const *unit = scales[i].units;
        for (; unit[1] && fabs(number) >= scales[i].step; unit++)
            number /= scales[i].step;
        return arena_printf(arena, "%s %s", short_number(arena, number), *unit);
    }
    return short_number(arena, number);
}

static const char *what_rose(struct arena *arena, const struct verdict *verdict,
                             const struct metric_change *change)
{
    const char *metric = change->metric;
    const char *meaning = variable_find(verdict->query->names.metric_meanings, metric);
    return arena_printf(arena, "%s: %s -> %s%s", meaning ? meaning : metric,
                        amount(arena, metric, change->from), amount(arena, metric, change->to),
                        percent_after(arena, change));
}

static const char *what_fails(struct arena *arena, const struct cause *cause)
{
    const struct pair *pair = cause->worst;
    if (!pair->to->failures)
        return pair->because;
    if (cause->state == STATE_SUSPECT)
        return arena_printf(arena, "%s: %s", pair->to->reason, pair->because);
    return arena_printf(arena, "%s: %s -> %s", pair->to->reason,
                        answer_text(arena, baseline_of(pair->from, pair->to)),
                        answer_text(arena, pair->to));
}

const char *cause_sentence(struct arena *arena, const struct verdict *verdict,
                           const struct cause *cause)
{
    const char *cells = cells_of(arena, verdict, cause);
    const struct flaw *flaw = cause->flaw;
    if (!flaw)
        return arena_printf(arena, "%s: %s.", cells, cause->worst->because);
    const char *text =
        flaw->change ? what_rose(arena, verdict, flaw->change) : what_fails(arena, cause);
    if (cause->state == STATE_SUSPECT && flaw->doubt)
        arena_append(arena, &text, ", ", "%s", flaw->doubt);
    arena_append(arena, &text, ". ", "%s %s.",
                 cause->pairs.length > 1 ? "That is the worst of" : "That is in", cells);
    if (flaw->acceptance)
        arena_append(arena, &text, " ", "%s limit of %s: %s",
                     cause->state == STATE_ACCEPTED ? "Within the accepted" : "Over the accepted",
                     limit_text(arena, flaw->acceptance), flaw->acceptance->reason);
    return text;
}

const char *cause_advice(struct arena *arena, const struct verdict *verdict,
                         const struct cause *cause)
{
    const struct pair *pair = cause->worst;
    if (cause->state != STATE_WORSE)
        return NULL;
    if (cause->flaw->change) {
        const char *whom =
            variable_find(verdict->query->names.metric_concerns, cause->flaw->change->metric);
        return whom ? arena_printf(arena, "This concerns %s.", whom) : NULL;
    }
    if (!pair->to->failures)
        return NULL;
    const struct known_issue *issue = pair_issue(pair, verdict->issues);
    return issue
               ? arena_printf(arena, "Known issue %s. Workaround: %s", issue->id, issue->workaround)
               : arena_printf(arena, "Blame: %s; %s.", culprit_names[pair->to->blame.on],
                              pair->to->blame.because);
}
