#include "support.h"

#include "labels.h"
#include "rate.h"
#include "text.h"

const char *const support_names[] = {"not-tested", "unsupported", "partly-tested", "yes", "no"};
const char *const support_words[] = {"not tested", "unsupported", "partly tested", "yes", "no"};

const char *const support_meanings[] = {
    [SUPPORT_NOT_TESTED] = "nothing ran.",
    [SUPPORT_UNSUPPORTED] = "CUDA refuses to start with that driver.",
    [SUPPORT_PARTLY] = "no failure rules it out, but too little has run to say yes.",
    [SUPPORT_YES] = "documented use of CUDA works as it does with glibc.",
    [SUPPORT_NO] = "documented use of CUDA, or a real program, fails.",
};

bool is_promised(const struct result *result)
{
    return result->kind == KIND_CONTRACT || result->kind == KIND_WORKLOAD;
}

bool is_bystander(const struct result *result)
{
    return variable_find(result->hashes, "allocator") &&
           starts_with(base_name(result->proof.malloc), "libc.so");
}

static bool is_preloaded(const struct result *result)
{
    return cell_is(&result->cell, AXIS_LINK, "preload");
}

/* A mixed case only repeats others, and the rest run only when somebody asks. */
static bool is_required(const struct result *result)
{
    return result->kind != KIND_WORKLOAD && !result->members.length &&
           !needs_gpu_fault(result->needs);
}

static const char *case_on_host(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "%s\n%s", result->cell.axis[AXIS_CASE], result->host_label);
}

struct yardstick yardstick_of(struct arena *arena, struct results all, struct known_issues issues)
{
    struct yardstick yardstick = {.issues = issues};
    FOR_EACH (result, all) {
        if (!cell_is_native(&result->cell) || !result_verified(result) || result->superseded)
            continue;
        const char *name = result->cell.axis[AXIS_CASE];
        if (is_required(result))
            map_add(arena, &yardstick.cases, name);
        if (!cell_is_glibc(&result->cell))
            continue;
        if (is_required(result) && result->kind == KIND_CONTRACT)
            map_add(arena, &yardstick.glibc_contracts, case_on_host(arena, result));
        enum outcome *worst = MAP_AT(arena, &yardstick.glibc_verdicts, name, enum outcome);
        *worst = result->verdict > *worst ? result->verdict : *worst;
        FOR_EACH_AT (outcome, result->outcomes)
            if (*outcome->known_issue)
                map_add(arena, &yardstick.glibc_issues, outcome->known_issue);
    }
    map_sort(&yardstick.cases);
    return yardstick;
}

size_t notes_add(struct arena *arena, struct notes *notes, struct note note)
{
    FOR_EACH_AT (other, *notes)
        if (streq(other->problem, note.problem) && streq(other->workaround, note.workaround))
            return (size_t)(other - notes->items);
    PUSH(arena, notes, note);
    return notes->length - 1;
}

/* Whether glibc is no better. A race may have spared glibc in this very place, so its failures
 * elsewhere count too, unless the controls point at the allocator. */
static bool is_general(const struct result *result, const struct outcome_count *outcome,
                       const struct yardstick *yardstick)
{
    if (result->shared_with_glibc == MAYBE_YES)
        return true;
    if (result->blame.on == BLAME_ALLOCATOR || result->blame.on == BLAME_COMBINATION)
        return false;
    if (cell_is_glibc(&result->cell))
        return true;
    const enum outcome *glibcs = map_get(&yardstick->glibc_verdicts, result->cell.axis[AXIS_CASE]);
    if (result->kind == KIND_HAZARD && glibcs && is_failure(*glibcs))
        return *glibcs >= outcome->signature.outcome;
    return map_get(&yardstick->glibc_issues, outcome->known_issue);
}

/* Whether nothing shows how glibc does in its place, as after a run that was cut short. */
static bool lacks_control(const struct result *result, bool general)
{
    return !general && !cell_is_glibc(&result->cell) && !result->shared_with_glibc &&
           result->blame.on != BLAME_ALLOCATOR && result->blame.on != BLAME_COMBINATION;
}

/* Of the contract failures that glibc shares, only an error that is understood leaves a "yes".
 * With no control, glibc may share it. */
static bool rules_out(const struct result *result, const struct outcome_count *outcome,
                      bool general)
{
    if (!is_promised(result) || is_bystander(result) || !is_preloaded(result))
        return false;
    if (!general && !lacks_control(result, general))
        return true;
    return result->kind == KIND_CONTRACT &&
           (outcome->signature.outcome > OUTCOME_FAIL || !*outcome->known_issue);
}

bool rules_build_out(const struct result *result, const struct yardstick *yardstick)
{
    if (!cell_is_native(&result->cell))
        return false;
    FOR_EACH_AT (outcome, result->outcomes)
        if (is_failure(outcome->signature.outcome) &&
            rules_out(result, outcome, is_general(result, outcome, yardstick)))
            return true;
    return false;
}

static const char *failure_words(struct arena *arena, const struct result *result,
                                 enum outcome outcome)
{
    struct rate rate = rate_in_all_trials(result);
    return arena_printf(arena, "The %s %s %s%s", result->kind == KIND_WORKLOAD ? "program" : "case",
                        result->cell.axis[AXIS_CASE], failure_verb(result->kind, outcome),
                        2 * rate.failures < rate.trials ? " now and then" : "");
}

/* The failures of one sort. Those that nothing explains share a note, which names the first. */
struct failure_notes {
    struct notes known;
    struct map unexplained_cases;
    const char *first_unexplained;
};

static void add_failure(struct arena *arena, struct failure_notes *notes,
                        const struct result *result, const struct outcome_count *outcome,
                        const struct known_issue *issue, const char *where)
{
    const char *words = failure_words(arena, result, outcome->signature.outcome);
    if (!issue) {
        map_add(arena, &notes->unexplained_cases, result->cell.axis[AXIS_CASE]);
        if (!notes->first_unexplained)
            notes->first_unexplained = arena_printf(arena, "%s%s.", where, words);
        return;
    }
    const char *problem = *issue->summary ? issue->summary : issue->cause;
    if (result->kind == KIND_WORKLOAD)
        problem = arena_printf(arena, "%s, as in this known issue. %s", words, problem);
    notes_add(
        arena, &notes->known,
        (struct note){arena_printf(arena, "%s%s", where, problem), issue->workaround, issue->id});
}

static struct notes all_notes(struct arena *arena, struct failure_notes *notes)
{
    const char *problem = notes->first_unexplained;
    if (!problem)
        return notes->known;
    int64_t more = (int64_t)notes->unexplained_cases.length - 1;
    if (more)
        arena_append(arena, &problem, " ", "%s %s too.", plural(arena, more, "more case"),
                     more == 1 ? "fails" : "fail");
    arena_append(arena, &problem, " ", "The cause is not known.");
    PUSH(arena, &notes->known, {problem, "", ""});
    return notes->known;
}

static const char *how_worse(const struct result *result, const struct yardstick *yardstick)
{
    if (is_promised(result) && !is_preloaded(result))
        return "When linked in: ";
    const enum outcome *glibcs = map_get(&yardstick->glibc_verdicts, result->cell.axis[AXIS_CASE]);
    return glibcs && is_failure(*glibcs) && !cell_is_glibc(&result->cell)
               ? "Worse than with glibc: "
               : "";
}

struct sorted_failures {
    struct failure_notes decisive, worse, general;
    struct texts uncontrolled; /* the cases whose glibc control could change the answer */
};

static void sort_failures(struct arena *arena, struct sorted_failures *sorted,
                          const struct result *result, const struct yardstick *yardstick)
{
    FOR_EACH_AT (outcome, result->outcomes) {
        if (!is_failure(outcome->signature.outcome))
            continue;
        const struct known_issue *issue = issue_named(
            yardstick->issues, *outcome->known_issue ? outcome->known_issue : outcome->resembles);
        bool general = is_general(result, outcome, yardstick);
        bool is_decisive = rules_out(result, outcome, general);
        if (lacks_control(result, general)) {
            add_failure(arena, is_decisive ? &sorted->decisive : &sorted->worse, result, outcome,
                        issue,
                        is_preloaded(result) ? "Not compared with glibc: "
                                             : "When linked in, and not compared with glibc: ");
            if (is_preloaded(result))
                texts_add_once(arena, &sorted->uncontrolled, result->cell.axis[AXIS_CASE]);
        } else if (is_decisive)
            add_failure(arena, &sorted->decisive, result, outcome, issue,
                        general ? "Even with no preload: " : "");
        else if (general)
            add_failure(arena, &sorted->general, result, outcome, issue, "");
        else
            add_failure(arena, &sorted->worse, result, outcome, issue,
                        how_worse(result, yardstick));
    }
}

/* Of all the cells of one case. */
struct case_evidence {
    int64_t trials;
    bool is_contract;
    bool failed;
    const struct result *skipped; /* since it cannot run here: it needs two GPUs, say */
    bool gave_no_answer;
};

static void add_evidence(struct case_evidence *evidence, const struct result *result)
{
    bool is_open =
        !result_has_answer(result) && (*result->not_tested || result_has_invalid(result));
    evidence->trials += rate_with_shared(result).trials;
    evidence->is_contract = result->kind == KIND_CONTRACT;
    evidence->failed |= result_failed(result);
    evidence->gave_no_answer |= is_open;
    if (!is_open && !result_has_answer(result))
        evidence->skipped = result;
}

static void add_lack(struct arena *arena, const char **lack, struct texts cases, const char *what)
{
    if (cases.length)
        arena_append(arena, lack, "; ", "%s %s (%s%s)",
                     plural(arena, (int64_t)cases.length, "case"), what, cases.items[0],
                     cases.length > 1 ? ", ..." : "");
}

static const char *lack_of(struct arena *arena, const struct map *by_case,
                           struct texts uncontrolled, const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    struct texts unanswered = {0};
    struct texts thin = {0};
    int64_t contracts = 0;
    FOR_EACH_AT (entry, yardstick->cases)
        if (!map_get(by_case, entry->key))
            PUSH(scratch, &unanswered, entry->key);
    FOR_EACH_AT (entry, *by_case) {
        const struct case_evidence *evidence = entry->value;
        contracts += evidence->is_contract && evidence->trials && !evidence->failed;
        if (evidence->gave_no_answer)
            PUSH(scratch, &unanswered, entry->key);
        else if (map_get(&yardstick->cases, entry->key) && !evidence->failed &&
                 evidence->trials < TRIALS_FOR_YES && (evidence->trials || !evidence->skipped))
            PUSH(scratch, &thin, entry->key);
    }
    const char *lack = "";
    add_lack(arena, &lack, uncontrolled, "failed, and did not run under glibc");
    add_lack(arena, &lack, unanswered, "did not run");
    add_lack(arena, &lack, thin, arena_printf(scratch, "ran fewer than %d times", TRIALS_FOR_YES));
    if (!*lack && contracts < CASES_FOR_YES)
        lack = arena_printf(arena, "only %s passed, and a yes takes %d",
                            plural(arena, contracts, "contract case"), CASES_FOR_YES);
    return lack;
}

/* A skip that is the build's own doing leaves a "yes" that covers less than glibc's. */
static void note_own_skips(struct arena *arena, struct notes *notes, const struct map *by_case,
                           const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    struct map by_reason = {0};
    FOR_EACH_AT (entry, *by_case) {
        const struct case_evidence *evidence = entry->value;
        const struct result *skipped = evidence->trials ? NULL : evidence->skipped;
        if (skipped && map_get(&yardstick->glibc_contracts, case_on_host(scratch, skipped)))
            PUSH(scratch, MAP_AT(scratch, &by_reason, skipped->reason, struct texts), entry->key);
    }
    FOR_EACH_AT (entry, by_reason) {
        const char *cases = "";
        add_lack(scratch, &cases, *(const struct texts *)entry->value, "that glibc runs");
        if (*entry->key)
            arena_append(scratch, &cases, ": ", "%s", entry->key);
        notes_add(arena, notes, (struct note){arena_printf(arena, "Skips %s.", cases), "", ""});
    }
}

struct support_answer support_of(struct arena *arena, struct results results,
                                 const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    struct sorted_failures sorted = {0};
    struct map by_case = {0};
    FOR_EACH (result, results) {
        if (!cell_is_native(&result->cell))
            continue;
        sort_failures(arena, &sorted, result, yardstick);
        if (is_preloaded(result))
            add_evidence(
                MAP_AT(scratch, &by_case, result->cell.axis[AXIS_CASE], struct case_evidence),
                result);
    }
    map_sort(&by_case);
    struct support_answer answer = {.support = SUPPORT_NO,
                                    .lack = "",
                                    .notes = all_notes(arena, &sorted.decisive),
                                    .general = all_notes(arena, &sorted.general)};
    FOR_EACH_VALUE (const struct case_evidence, evidence, by_case) {
        answer.cases_run += evidence->trials > 0;
        answer.cases_passed += evidence->trials && !evidence->failed;
    }
    if (answer.notes.length)
        return answer;
    answer.notes = all_notes(arena, &sorted.worse);
    note_own_skips(arena, &answer.notes, &by_case, yardstick);
    answer.lack = lack_of(arena, &by_case, sorted.uncontrolled, yardstick);
    answer.support = *answer.lack ? SUPPORT_PARTLY : SUPPORT_YES;
    return answer;
}
