#include "advice.h"

#include "allocator_build.h"
#include "cell_phrase.h"
#include "control_lookup.h"
#include "labels.h"
#include "memory_advice.h"
#include "next_steps.h"
#include "rate.h"
#include "recognition.h"
#include "stacks.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>

/* It fails no trial, so that no signature can name it. */
#define IGNORED_PRELOAD "preload-is-ignored"

enum { OTHER_FAILURES = 2, MOST_REASONS = 2, KIB_PER_MIB = 1024 };

/* How the user runs it comes first, and then glibc. */
static struct results by_importance(struct arena *arena, struct results results)
{
    struct map by_key = {0};
    FOR_EACH (result, results)
        map_put(arena, &by_key,
                arena_printf(arena, "%d %s %s", !cell_is_as_is(&result->cell),
                             allocator_order(arena, result), result->cell.id),
                (void *)result);
    map_sort(&by_key);
    struct results sorted = {0};
    FOR_EACH_VALUE (const struct result, result, by_key)
        PUSH(arena, &sorted, result);
    return sorted;
}

static const char *issue_of(const struct outcome_count *outcome)
{
    return *outcome->known_issue ? outcome->known_issue : outcome->resembles;
}

/* Failures with one known issue, or else with one signature. */
struct kind_of_failure {
    const struct outcome_count *outcome; /* in the first of the results */
    struct results results;
    int64_t count;
};

static struct map kinds_of_failure(struct arena *arena, struct results results)
{
    struct map kinds = {0};
    /* What the user's known issues accept comes last. */
    for (int accepted = 0; accepted < 2; accepted++) {
        FOR_EACH (result, results) {
            FOR_EACH_AT (outcome, result->outcomes) {
                if (!is_failure(outcome->signature.outcome) || !!*outcome->known_issue != accepted)
                    continue;
                const char *key = *issue_of(outcome) ? issue_of(outcome) : outcome->signature.text;
                struct kind_of_failure *kind = MAP_AT(arena, &kinds, key, struct kind_of_failure);
                if (!kind->results.length ||
                    kind->results.items[kind->results.length - 1] != result)
                    PUSH(arena, &kind->results, result);
                kind->outcome = kind->outcome ? kind->outcome : outcome;
                kind->count += outcome->count;
            }
        }
    }
    return kinds;
}

static const char *failure_phrase(struct arena *arena, const struct kind_of_failure *kind,
                                  struct results all)
{
    int64_t trials = 0;
    FOR_EACH (result, kind->results)
        trials += rate_in_all_trials(result).trials;
    return arena_printf(arena, "%s %s (%" PRId64 " of %s)",
                        failure_verb(KIND_WORKLOAD, kind->outcome->signature.outcome),
                        cells_phrase(arena, kind->results, all), kind->count,
                        plural(arena, trials, "trial"));
}

static const char *ending_line(struct arena *arena, const struct outcome_count *outcome)
{
    const struct signature *signature = &outcome->signature;
    const char *line = signature->code;
    const char *message = *outcome->fatal_message ? outcome->fatal_message : signature->message;
    if (*message)
        arena_append(arena, &line, *message == '(' ? " " : ": ", "%s", message);
    return line;
}

static struct texts evidence_of(struct arena *arena, const struct trouble *trouble)
{
    const struct outcome_count *outcome = trouble->outcome;
    struct texts lines = {0};
    if (*ending_line(arena, outcome))
        PUSH(arena, &lines, ending_line(arena, outcome));
    struct texts stack = outcome->stacks.length ? outcome->stacks.items[0] : (struct texts){0};
    size_t caller = first_caller(stack, trouble->result->proof.malloc);
    if (caller < stack.length)
        PUSH(arena, &lines, arena_printf(arena, "in %s", stack.items[caller]));
    const char *place = NULL;
    FOR_EACH (line, outcome->traceback)
        if (strstr(line, "File \"") && !strstr(line, "<frozen ") && !strstr(line, "/ctypes/"))
            place = strstr(line, "File \"");
    if (place)
        PUSH(arena, &lines,
             arena_printf(arena, "from Python, at %s", arena_take(arena, without_paths(place))));
    if (outcome->memory_percent.is_set && trouble->cure && peak_rss_of(trouble->cure) > 0)
        PUSH(arena, &lines,
             arena_printf(arena, "peak RSS %" PRId64 " MiB, against %.0f MiB under %s",
                          outcome->peak_rss_kib.value / KIB_PER_MIB,
                          peak_rss_of(trouble->cure) / KIB_PER_MIB,
                          trouble->cure->cell.axis[AXIS_ALLOCATOR]));
    return lines;
}

static const char *without_an_issue(const struct trouble *trouble)
{
    const struct result *result = trouble->result;
    size_t failing = 0;
    bool glibc_passes = false;
    FOR_EACH (other, trouble->all) {
        if (!stands_beside(result, other) || cell_is_as_is(&other->cell))
            continue;
        failing += other->failures > 0;
        glibc_passes |= cell_is_glibc(&other->cell) && other->verdict == OUTCOME_PASS;
    }
    if (result->blame.on == BLAME_DRIVER || result->blame.on == BLAME_COMBINATION)
        return "It passes on another driver, so the driver has a part in it.";
    if (result->blame.on == BLAME_PLATFORM)
        return "It passes on another platform, so that system's libraries have a part in it.";
    if (trouble->cure && !is_cured_by(result, trouble->cure))
        return "There were too few trials to tell whether the allocator matters.";
    if (glibc_passes && cell_is_as_is(&result->cell))
        return "It passes under plain glibc, so it comes from what you or a launcher preload or "
               "set.";
    if (glibc_passes)
        return "It passes under glibc, so the allocator causes it, or exposes a bug that glibc "
               "hides.";
    if (trouble->cure)
        return "It passes under another allocator, so it depends on how memory is allocated.";
    return failing > 1 ? "It fails under every allocator that was tried, so look at the program "
                         "itself, how it is started, its libraries, CUDA or the system."
                       : "Too few allocators gave an answer to tell whether they matter.";
}

static const char *why_it_fails(struct arena *arena, const struct trouble *trouble)
{
    const struct finding *finding = finding_of(trouble);
    const char *why = "";
    if (finding && finding_kind_names[finding->kind])
        why = arena_printf(arena, "The audit found a %s in %s: %s.",
                           finding_kind_names[finding->kind],
                           *finding->site ? finding->site : finding->library, finding->what);
    if (trouble->issue)
        arena_append(arena, &why, " ", "%s It %s the known issue %s.", trouble->issue->cause,
                     *trouble->outcome->known_issue ? "is" : "looks like", trouble->issue->id);
    if (!*why)
        why = arena_printf(arena, "No known issue fits. %s", without_an_issue(trouble));
    if (!finding && trouble->audited && trouble->audited != trouble->result)
        arena_append(arena, &why, " ", "The audit %s%s.",
                     result_verified(trouble->audited) ? "found nothing" : "gave no answer: ",
                     result_verified(trouble->audited) ? "" : trouble->audited->reason);
    return why;
}

/* Another build or setting of the same allocator; or else no change at all; or else any. */
static const struct result *cure_for(const struct workaround *workaround, struct results all)
{
    const struct result *failing = workaround->failing;
    const struct alternative *nearest = workaround->nearest;
    if (!nearest || streq(nearest->differs, "family"))
        FOR_EACH (other, all)
            if (cell_is_as_is(&other->cell) && stands_beside(failing, other) &&
                other->verdict == OUTCOME_PASS)
                return other;
    return nearest ? nearest->result : NULL;
}

static struct trouble trouble_of(struct arena *arena, const struct kind_of_failure *kind,
                                 struct results all, struct known_issues issues,
                                 const struct workarounds *searched)
{
    const struct result *result = kind->results.items[0];
    struct workaround workaround = workaround_for(arena, result, all, (struct results){0});
    for (size_t i = 0; searched && i < searched->length; i++)
        if (searched->items[i].failing == result)
            workaround = searched->items[i];
    FOR_EACH (other, all)
        if (cell_is_audited(&other->cell) &&
            !(workaround.audited && workaround.audited->findings.length))
            workaround.audited = other;
    return (struct trouble){.result = result,
                            .outcome = kind->outcome,
                            .issue = issue_named(issues, issue_of(kind->outcome)),
                            .cure = cure_for(&workaround, all),
                            .audited = workaround.audited,
                            .was_searched = searched,
                            .all = all};
}

static void add_failures(struct arena *arena, struct advice *advice, const struct map *kinds,
                         struct trouble trouble)
{
    size_t index = 0;
    FOR_EACH_VALUE (const struct kind_of_failure, kind, *kinds) {
        const char *phrase = failure_phrase(arena, kind, trouble.all);
        const char *issue = issue_of(kind->outcome);
        if (!index)
            advice->what = arena_printf(arena, "%s %s.", advice->name, phrase);
        else if (index <= OTHER_FAILURES)
            PUSH(arena, &advice->also,
                 arena_printf(arena, "It also %s: %s%s%s", phrase,
                              ending_line(arena, kind->outcome), *issue ? "; see " : "", issue));
        index++;
    }
    if (index > OTHER_FAILURES + 1)
        PUSH(arena, &advice->also, "It fails in further ways, which are listed above.");
    advice->evidence = evidence_of(arena, &trouble);
    advice->why = why_it_fails(arena, &trouble);
    advice->steps = next_steps(arena, &trouble);
    advice->known_issue = issue_of(trouble.outcome);
    advice->cure = trouble.cure ? trouble.cure->cell.axis[AXIS_ALLOCATOR] : "";
}

static void add_unanswered(struct arena *arena, struct advice *advice, struct results all)
{
    struct map by_reason = {0};
    FOR_EACH (result, all) {
        const struct outcome_count *invalid = result_outcome_of_sort(result, OUTCOME_INVALID);
        if (invalid || !result_verified(result))
            PUSH(arena,
                 MAP_AT(arena, &by_reason, invalid ? invalid->signature.message : result->reason,
                        struct results),
                 result);
    }
    /* One cause often has another wording under each allocator. */
    struct results others = {0};
    FOR_EACH_AT (entry, by_reason) {
        const struct results *results = entry->value;
        if (entry == by_reason.items || by_reason.length <= MOST_REASONS)
            PUSH(arena, &advice->also,
                 arena_printf(arena, "No answer %s: %s", cells_phrase(arena, *results, all),
                              entry->key));
        else
            FOR_EACH (result, *results)
                PUSH(arena, &others, result);
    }
    if (others.length)
        PUSH(arena, &advice->also,
             arena_printf(arena, "No answer %s either; the reasons are above.",
                          cells_phrase(arena, others, all)));
}

/* Somebody who believes that an allocator is in use has the wrong idea of every other result. */
static void add_as_is(struct arena *arena, struct advice *advice, struct results all,
                      struct known_issues issues)
{
    const struct result *as_is = all.items[0];
    if (!cell_is_as_is(&as_is->cell) || !*as_is->proof.malloc)
        return;
    const char *file = base_name(as_is->proof.malloc);
    arena_append(arena, &advice->what, " ", "As-is, malloc comes from %s.",
                 streq(family_of_file(file), "glibc") ? "glibc" : file);
    FOR_EACH_AT (it, as_is->proof.unused_preloads) {
        PUSH(arena, &advice->also,
             arena_printf(arena, "A preload has no effect: %s.",
                          unused_preload_sentence(arena, it)));
        const struct known_issue *issue = issue_named(issues, IGNORED_PRELOAD);
        if (issue && streq(it->fate, "ignored")) {
            texts_add_once(arena, &advice->steps, issue->workaround);
            advice->known_issue =
                *advice->known_issue || *advice->why ? advice->known_issue : issue->id;
        }
    }
    const char *step = step_to_compare(arena, as_is, all);
    if (*step)
        PUSH(arena, &advice->steps, step);
}

static bool runs_python(const struct result *result)
{
    FOR_EACH_AT (process, result->proof.processes)
        if (starts_with(base_name(process->program), "python"))
            return true;
    return false;
}

static void add_limits_of_a_pass(struct arena *arena, struct advice *advice, struct results passing,
                                 struct results all)
{
    const struct result *audited = NULL;
    FOR_EACH (result, passing)
        audited = cell_is_audited(&result->cell) ? result : audited;
    PUSH(arena, &advice->also,
         audited ? "The audit found nothing."
                 : "A heap bug can pass unseen; --tool audit looks for one.");
    if (audited && runs_python(audited))
        PUSH(arena, &advice->also,
             "The audit sees Python's small objects only if PYTHONMALLOC=malloc is set.");
    PUSH(arena, &advice->also, "A rare failure needs more --trials to show.");
    if (!cell_is_as_is(&all.items[0]->cell))
        PUSH(arena, &advice->also, "It did not run as-is, with your own launcher and LD_PRELOAD.");
}

static struct advice advice_for(struct arena *arena, const char *name, struct results all,
                                struct known_issues issues, const struct workarounds *searched)
{
    struct advice advice = {.name = name, .what = "", .why = "", .known_issue = "", .cure = ""};
    struct results passing = {0};
    int64_t trials = 0;
    FOR_EACH (result, all) {
        if (result->verdict == OUTCOME_PASS) {
            PUSH(arena, &passing, result);
            trials += result->trials;
        }
    }
    struct map kinds = kinds_of_failure(arena, all);
    if (kinds.length) {
        add_failures(arena, &advice, &kinds,
                     trouble_of(arena, kinds.items[0].value, all, issues, searched));
        if (passing.length)
            arena_append(arena, &advice.what, " ", "It passes %s.",
                         cells_phrase(arena, passing, all));
    } else if (passing.length) {
        advice.what =
            arena_printf(arena, "%s passes %s, in %s.", name, cells_phrase(arena, passing, all),
                         plural(arena, trials, "trial"));
        advise_on_memory(arena, &advice, passing, issues);
    } else {
        advice.what = arena_printf(arena, "Nothing is known of %s.", name);
    }
    if (all.length)
        add_as_is(arena, &advice, all, issues);
    add_unanswered(arena, &advice, all);
    if (all.length && strstr(all.items[0]->reason, "no NVIDIA driver is installed"))
        PUSH(arena, &advice.steps,
             "Add --driver compat-595, which loads with no GPU; or --without-cuda, if the program "
             "needs no driver.");
    if (passing.length && !kinds.length)
        add_limits_of_a_pass(arena, &advice, passing, all);
    return advice;
}

/* Only the first few are shown, so what an allocator breaks comes before what is broken anyway. */
enum urgency { FAILS_BY_ALLOCATOR, FAILS_UNDER_GLIBC, FAILS_AS_KNOWN, DOES_NOT_FAIL };

static enum urgency urgency_of(struct results results)
{
    bool fails = false;
    bool is_new = false;
    bool glibc_fails = false;
    FOR_EACH (result, results) {
        fails |= result->failures > 0;
        is_new |= result->new_failure;
        glibc_fails |= result->failures && cell_is_glibc(&result->cell);
    }
    if (is_new)
        return glibc_fails ? FAILS_UNDER_GLIBC : FAILS_BY_ALLOCATOR;
    return fails ? FAILS_AS_KNOWN : DOES_NOT_FAIL;
}

struct advices advice_on(struct arena *arena, struct results results, struct known_issues issues,
                         const struct workarounds *searched)
{
    struct advices advices = {0};
    FOR_EACH (result, results)
        if (result->kind != KIND_WORKLOAD)
            return advices;
    struct map by_case = results_by_case(arena, results);
    enum urgency last = by_case.length == 1 ? DOES_NOT_FAIL : FAILS_AS_KNOWN;
    for (enum urgency urgency = 0; urgency <= last; urgency++) {
        FOR_EACH_AT (entry, by_case) {
            const struct results *own = entry->value;
            if (urgency_of(*own) == urgency)
                PUSH(arena, &advices,
                     advice_for(arena, entry->key, by_importance(arena, *own), issues, searched));
        }
    }
    return advices;
}
