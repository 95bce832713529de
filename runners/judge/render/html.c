/* The report as one HTML page that needs no server and no network. This writes its data, in the
 * compact form that html/data.js reads. */
#include "audits_json.h"
#include "formats.h"
#include "hash.h"
#include "html_assets.h"
#include "html_keys.h"
#include "json_parts.h"
#include "labels.h"
#include "outlook.h"
#include "page/overview.h"
#include "redaction.h"
#include "shards.h"
#include "statistics.h"
#include "text.h"

#include <math.h>
#include <string.h>

#define SHOWN(result, ...) redacted_briefly(FIELDS_OF(result, __VA_ARGS__))

/* A cell's key goes into links, and a stale link should find no other cell. */
enum { PART_KEY = 4, CELL_KEY = 7 };

struct packing {
    FILE *out;
    bool has_item; /* in the list that is being written */
    struct arena *arena;
    struct short_keys parts; /* what cells have in common, each once, by its JSON */
    struct short_keys cells;
    struct texts partial_runs; /* that did not finish, or lack a shard */
    bool has_problems;
};

static void start_list(struct packing *packing, const char *before, const char *name)
{
    fprintf(packing->out, "%s\"%s\":[", before, name);
    packing->has_item = false;
}

/* One item a line, so that a renewed page differs from the last in few lines. JSON has a < only
 * inside strings. With none, no text can end the script or open a comment. */
static void write_line(struct packing *packing, const char *json)
{
    fputs(packing->has_item ? ",\n" : "\n", packing->out);
    packing->has_item = true;
    for (const char *at = json; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", packing->out);
        else
            putc(*at, packing->out);
    }
}

/* These two take `content` over. The second gives the key that stands for it. */
static void write_item(struct packing *packing, json_t *content)
{
    write_line(packing, one_line(content));
    json_object_put(content);
}

static json_t *part(struct packing *packing, json_t *content)
{
    AUTO_JSON json_t *held = content;
    return new_text(key_for(packing->arena, &packing->parts, one_line(held), PART_KEY));
}

/* How the heat map draws it. */
static const char *look_of(const struct result *result)
{
    if (is_failure(result->verdict))
        return result->shared_with_glibc == MAYBE_YES ? "shared" : "broken";
    return *result->not_tested ? "not-tested" : outcome_name(result->verdict);
}

/* What stands before and after the case and the allocator, which many cells have in common. */
static json_t *replay_of(struct arena *scratch, const struct cell *cell, const char *replay)
{
    const char *command = redacted_replay(scratch, replay);
    const char *names = arena_printf(scratch, "--case %s --allocator %s", cell->axis[AXIS_CASE],
                                     cell_name_today(cell, AXIS_ALLOCATOR));
    const char *cut = strstr(command, names);
    json_t *pieces = new_list();
    push(pieces,
         new_text(cut ? arena_printf(scratch, "%.*s", (int)(cut - command), command) : command));
    if (cut)
        push(pieces, new_text(cut + strlen(names)));
    return pieces;
}

static json_t *setup_of(const struct result *result)
{
    json_t *setup = FIELDS_OF(result, "libcuda_version", "user_mode_only", "toolkit_version",
                              "duration", "host_gpu", "host");
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        if (axis != AXIS_CASE && axis != AXIS_ALLOCATOR)
            set_text(setup, axis_name(axis), result->cell.axis[axis]);
    if (result->cut_short)
        json_set(setup, "timeout", new_number(result->timeout.value));
    setup = redacted_briefly(setup);
    if (*result->workload) {
        SCRATCH_ARENA(scratch);
        const char *words = redacted_text(scratch, result->workload);
        AUTO_FREE char *hash = hash_of_text(result->workload);
        /* Two commands may differ in their paths alone. */
        if (!streq(words, result->workload))
            arena_append(scratch, &words, " ", "#%.4s", hash);
        set_text(setup, "workload", words);
    }
    return setup;
}

static json_t *with_build(struct arena *scratch, json_t *packed, const struct result *result)
{
    json_set(packed, "label", new_text(redacted_text(scratch, build_label(scratch, result))));
    return packed;
}

static json_t *with_rate(struct arena *scratch, json_t *packed, const struct result *result)
{
    set_text(packed, "rate", rate_text(scratch, result));
    return packed;
}

static json_t *packed_outcome(struct packing *packing, struct arena *scratch,
                              const struct result *result, const struct outcome_count *outcome)
{
    json_t *packed = redacted_briefly(
        encode_fields(new_object(), &outcome_count_schema, outcome,
                      KEYS("signature", "message", "count", "confirming", "iteration",
                           "known_issue", "frames_unchecked", "stacks"),
                      AS_REPORT));
    struct stages trials = trials_beside(result, outcome);
    set_integer(packed, "of_screening", trials.screening);
    set_integer(packed, "of_confirming", trials.confirming);
    if (*outcome->evidence && !streq(outcome->evidence, result->evidence))
        set_text(packed, "evidence", outcome->evidence);
    if (outcome->stacks.length)
        json_set(packed, "stacks", part(packing, shared(json_get(packed, "stacks"))));
    if (*outcome->replay && !streq(outcome->replay, result->replay))
        json_set(packed, "replay",
                 part(packing, replay_of(scratch, &result->cell, outcome->replay)));
    return packed;
}

static json_t *packed_result(struct packing *packing, struct arena *scratch,
                             const struct result *result)
{
    json_t *packed = SHOWN(result, "verdict", "reason", "failures", "new_failure", "older",
                           "older_sources", "blame", "findings", "audit");
    set_text(packed, "look", look_of(result));
    set_integer(packed, "tested", rate_in_all_trials(result).trials);
    FOR_EACH_AT (outcome, result->outcomes)
        push(list_at(packed, "outcomes"),
             part(packing, packed_outcome(packing, scratch, result, outcome)));
    FOR_EACH_AT (control, result->controls)
        push(list_at(packed, "controls"),
             part(packing,
                  with_rate(scratch, SHOWN(control, "allocator", "driver", "libcuda_version"),
                            control)));
    return with_rate(scratch, packed, result);
}

/* For each thing that the case measures: the median, the least, the most and the sample count. */
static json_t *numbers_of(const struct result *result)
{
    json_t *numbers = new_object();
    FOR_EACH (metric, result->measures) {
        struct numbers samples = result_samples(result, metric);
        if (!samples.length || json_get(numbers, metric))
            continue;
        double least = INFINITY;
        double most = -INFINITY;
        FOR_EACH (sample, samples) {
            least = fmin(least, sample);
            most = fmax(most, sample);
        }
        double summary[] = {median_of(samples), least, most, (double)samples.length};
        for (size_t i = 0; i < COUNT(summary) && isfinite(summary[0] + least + most); i++)
            push(list_at(numbers, metric), new_number(summary[i]));
    }
    return numbers;
}

static json_t *packed_cell(struct packing *packing, const struct result *result)
{
    SCRATCH_ARENA(scratch);
    const char *anchor = strchrnul(result->evidence, '#');
    json_t *run = SHOWN(result, "last_run", "date");
    if (texts_have(packing->partial_runs, result->last_run))
        set_flag(run, "partial", true);
    set_text(run, "file",
             arena_printf(scratch, "%.*s", (int)(anchor - result->evidence), result->evidence));

    json_t *line = new_list();
    push(line,
         new_text(key_for(packing->arena, &packing->cells, merged_key(scratch, result), CELL_KEY)));
    push(line, new_text(result->fingerprint));
    push(line, new_text(anchor));
    push(line, part(packing, SHOWN(result, "case", "kind", "deviceless")));
    push(line, part(packing,
                    with_build(scratch,
                               SHOWN(result, "allocator", "allocator_renamed", "allocator_version"),
                               result)));
    push(line, part(packing, setup_of(result)));
    push(line, part(packing, packed_result(packing, scratch, result)));
    push(line, part(packing, SHOWN(result, "proof", "settings", "settings_check", "image_digest")));
    push(line, part(packing, run));
    push(line, part(packing, replay_of(scratch, &result->cell, result->replay)));
    AUTO_JSON json_t *numbers = numbers_of(result);
    if (first_field(numbers))
        push(line, shared(numbers));
    return line;
}

static const char *side_key(const struct packing *packing, struct arena *scratch,
                            const struct result *side)
{
    return side ? known_key(&packing->cells, merged_key(scratch, side)) : "";
}

static json_t *packed_ruling(struct ruling ruling)
{
    json_t *packed = new_object();
    set_text(packed, "state", state_names[ruling.state]);
    set_text(packed, "because", ruling.because);
    return redacted_briefly(packed);
}

/* With what html/selection.js needs to judge it among fewer pairs. */
static json_t *packed_why(struct packing *packing, const struct verdict *verdict,
                          const struct pair *pair)
{
    SCRATCH_ARENA(scratch);
    json_t *why = packed_ruling((struct ruling){pair->state, pair->because});
    struct outlook outlook =
        pair->compared ? outlook_of(scratch, verdict->query, pair) : (struct outlook){0};
    if (outlook.tests.length)
        json_set(why, "least", part(packing, packed_ruling(outlook.least)));
    FOR_EACH_AT (test, outlook.tests) {
        json_t *packed = new_list();
        push(packed, json_object_new_int(test->family));
        push(packed, json_object_new_double(test->chance));
        push(packed, part(packing, packed_ruling(test->suspected)));
        push(packed, part(packing, packed_ruling(test->found)));
        push(list_at(why, "tests"), packed);
    }
    return part(packing, why);
}

static void add_set_aside(struct packing *packing, json_t *packed, const struct verdict *verdict)
{
    SCRATCH_ARENA(scratch);
    struct texts sentences = aside_sentences(scratch, verdict);
    FOR_EACH (sentence, sentences)
        push(list_at(packed, "set_aside"), new_text(redacted_text(scratch, sentence)));
    FOR_EACH_AT (aside, verdict->set_aside) {
        if (!aside->blocks)
            continue;
        json_t *entry = new_list();
        push(entry, new_text(side_key(packing, scratch, aside->result)));
        const char *why = arena_printf(scratch, "%s: %s", aside->why, aside->warning);
        push(entry, part(packing, new_text(redacted_text(scratch, why))));
        push(list_at(packed, "blocking"), entry);
    }
}

/* Its cells go into groups with one state and one reason, as pairs of keys: "from:to". With a group
 * for each case too, the page's lines stay short. */
static void write_comparison(void *context, const struct verdict *verdict)
{
    struct packing *packing = context;
    AUTO_JSON json_t *groups = new_object();
    FOR_EACH_AT (pair, verdict->comparison.pairs) {
        SCRATCH_ARENA(scratch);
        AUTO_JSON json_t *why = packed_why(packing, verdict, pair);
        json_t *group =
            object_at(groups, arena_printf(scratch, "%s %s", json_object_get_string(why),
                                           pair_either(pair, FROM)->cell.axis[AXIS_CASE]));
        json_set(group, "why", shared(why));
        push(list_at(group, "pairs"),
             new_text(arena_printf(scratch, "%s:%s", side_key(packing, scratch, pair->from),
                                   side_key(packing, scratch, pair->to))));
    }
    json_t *packed = redacted_briefly(with_answer(new_object(), verdict));
    json_set(packed, "counts", state_counts_json(&verdict->comparison));
    EACH_FIELD (group, groups)
        push(list_at(packed, "groups"), part(packing, shared(VALUE(group))));
    add_set_aside(packing, packed, verdict);
    if (packing->has_problems)
        set_flag(packed, "has_problems", true);
    write_item(packing, packed);
}

/* An issue's own words are kept as they are: a path in them is no accident. */
static json_t *packed_issue(struct sighting sighting)
{
    AUTO_JSON json_t *whole = sighting_json(&sighting);
    json_t *packed = new_object();
    copy_fields(packed, whole,
                KEYS("first_seen", "last_seen", "workaround_shown_by", "workaround_failed_in"));
    packed = redacted_briefly(packed);
    copy_fields(packed, whole,
                KEYS("id", "where", "signature", "cause", "workaround", "reported", "intermittent",
                     "confirm", "test", "source", "in_logs"));
    set_integer(packed, "seen_in", (int64_t)sighting.seen_in.length);
    set_integer(packed, "no_longer_in", (int64_t)sighting.no_longer_in.length);
    return packed;
}

/* A row a line. The notes are the known issues' own words, and are kept as they are. */
static void write_grid(struct packing *packing, const struct report *report)
{
    AUTO_JSON json_t *whole = grid_json(&report->grid);
    static const char *const lists[] = {"drivers", "rows", "notes", "avoid", "refused"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        bool is_notes = streq(lists[i], "notes") || streq(lists[i], "avoid");
        start_list(packing, "\n],\n", arena_printf(packing->arena, "grid_%s", lists[i]));
        EACH (item, json_get(whole, lists[i]))
            write_item(packing, is_notes ? shared(item) : redacted(shared(item)));
    }
    start_list(packing, "\n],\n", "grid_main_rows");
    write_item(packing, shared(json_get(whole, "main_rows")));
    start_list(packing, "\n],\n", "grid_absence");
    if (!report->grid.rows.length && report->findings.results.length)
        write_item(packing, new_text(why_no_grid(packing->arena, report)));
    start_list(packing, "\n],\n", "grid_key");
    for (enum support support = SUPPORT_NOT_TESTED; support <= SUPPORT_NO; support++)
        write_line(packing,
                   arena_printf(packing->arena, "[\"%s\",\"%s\",\"%s\"]", support_names[support],
                                support_words[support], support_meanings[support]));
}

static void write_report(FILE *out, const struct report *report)
{
    SCRATCH_ARENA(arena);
    struct packing packing = {.out = out, .arena = arena};
    struct findings findings = report->findings;
    packing.partial_runs = parts_without_siblings(arena, findings.runs);
    FOR_EACH (run, findings.runs)
        if (!*run->header->finished)
            PUSH(arena, &packing.partial_runs, run->header->run);
    packing.has_problems = findings.problems.length > findings.missing.length;
    fputs(html_before_data, out);

    start_list(&packing, "{", "variant_axes");
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        if (makes_variants(axis))
            write_line(&packing,
                       arena_printf(arena, "[\"%s\",\"%s\"]", axis_name(axis), axis_implied(axis)));
    start_list(&packing, "\n],\n", "notes");
    FOR_EACH (problem, findings.problems)
        write_item(&packing, new_text(redacted_problem(arena, problem)));
    bool has_double = false;
    FOR_EACH (run, findings.runs)
        has_double |= run->header->test_double;
    if (has_double)
        write_item(&packing, new_text("Some of these records were measured on a test double."));
    start_list(&packing, "\n],\n", "standings");
    FOR_EACH_AT (standing, report->standings)
        write_item(&packing,
                   with_build(arena, redacted_briefly(standing_json(standing)), standing->newest));
    write_grid(&packing, report);
    start_list(&packing, "\n],\n", "audits");
    FOR_EACH_AT (audit, report->audits)
        write_item(&packing, redacted(audit_json(audit)));
    start_list(&packing, "\n],\n", "issues");
    FOR_EACH_AT (issue, findings.issues)
        write_item(&packing, packed_issue(sighting_of(report->sightings, issue)));
    start_list(&packing, "\n],\n", "cells");
    FOR_EACH (result, findings.results)
        write_item(&packing, packed_cell(&packing, result));
    start_list(&packing, "\n],\n", "comparisons");
    /* The notes have said these. */
    findings.problems = findings.missing = (struct texts){0};
    if (packing.has_problems)
        PUSH(arena, &findings.problems, "a record has a problem; see the top of the page");
    pairwise_checks(&findings, write_comparison, &packing);
    start_list(&packing, "\n],\n", "levels");
    write_line(&packing, arena_printf(arena, "%g,%g", FALSE_ALARM, FALSE_SUSPICION));
    start_list(&packing, "\n],\n", "parts");
    FOR_EACH_AT (entry, packing.parts.by_text) {
        AUTO_FREE char *line = xasprintf("[\"%s\",%s]", (const char *)entry->value, entry->key);
        write_line(&packing, line);
    }
    fprintf(out, "\n]}%s", html_after_data);
}

const struct format html_format = {write_report, NULL};
