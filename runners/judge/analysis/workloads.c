#include "workloads.h"

#include "cell_phrase.h"
#include "control_lookup.h"
#include "labels.h"
#include "text.h"
#include "workarounds.h"

#include <string.h>

/* Each in words, and "" if there is none. */
enum part { COMMAND, CLIENT, READY, SAME_OUTPUT, FOLDER, PART_COUNT };

struct identity {
    struct result *result;
    const char *parts[PART_COUNT];
};

struct identities {
    VECTOR_OF(struct identity);
};

static bool skips_itself(const struct result *result)
{
    const struct outcome_count *skip = result_outcome_of_sort(result, OUTCOME_SKIP);
    /* A skip in the first trial leaves no outcome. */
    const char *why = skip ? skip->signature.message : result->reason;
    return is_suite_test(result) && (skip || result->verdict == OUTCOME_SKIP) &&
           strstr(why, "SKIP_");
}

static bool passes_under_glibc(const struct result *result, struct results all)
{
    FOR_EACH (other, all)
        if (cell_is_glibc(&other->cell) && stands_beside(result, other) &&
            streq(other->host_label, result->host_label) && other->verdict == OUTCOME_PASS &&
            !skips_itself(other))
            return true;
    return false;
}

void doubt_skipped_tests(struct arena *arena, struct results results, struct texts *reasons)
{
    SCRATCH_ARENA(scratch);
    struct map by_case = results_by_case(scratch, results);
    FOR_EACH_AT (entry, by_case) {
        const struct results *all = entry->value;
        struct results skipping = {0};
        FOR_EACH (result, *all)
            if (skips_itself(result) && passes_under_glibc(result, *all))
                PUSH(scratch, &skipping, result);
        if (skipping.length)
            PUSH(arena, reasons,
                 arena_printf(arena,
                              "%s skips itself %s, but passes under glibc. That may hide a "
                              "failure; if it is meant, leave the test out with -E.",
                              entry->key, cells_phrase(scratch, skipping, *all)));
    }
}

struct suite_on_driver {
    const struct result *example;
    bool is_asked, is_loaded, is_tested;
};

static const char *untested_sentence(struct arena *arena, const struct suite_on_driver *suite,
                                     bool several_hosts)
{
    const struct result *example = suite->example;
    const char *driver = arena_printf(arena, "driver %s", driver_label(arena, example));
    if (several_hosts)
        arena_append(arena, &driver, " ", "on %s", example->host_label);
    if (suite->is_loaded)
        return arena_printf(arena,
                            "Every test that loaded %s skipped itself. Run them on a host that has "
                            "what they need.",
                            driver);
    return arena_printf(
        arena, "No test loaded %s. %s; if the suite has no CUDA, %s.", driver,
        *example->libcuda_version ? "Select tests that do"
                                  : "The host has none, but --driver compat-595 loads with no GPU",
        example->try_words.length ? "add --without-cuda" : "give it `without-cuda: true`");
}

static bool is_to_test_driver(const struct result *result)
{
    return is_suite_test(result) && !result->older && !cell_lacks(&result->cell, AXIS_DRIVER) &&
           !texts_have(result->try_words, "--without-cuda") &&
           (result_verified(result) || skips_itself(result));
}

void doubt_untested_drivers(struct arena *arena, struct results results, struct texts *reasons)
{
    SCRATCH_ARENA(scratch);
    struct map suites = {0};
    bool any_tested = false;
    bool several_hosts = false;
    FOR_EACH (result, results) {
        if (!is_to_test_driver(result))
            continue;
        const char *key = arena_printf(scratch, "%s %s %s", result->host_label,
                                       result->cell.axis[AXIS_DRIVER], result->libcuda_version);
        struct suite_on_driver *suite = MAP_AT(scratch, &suites, key, struct suite_on_driver);
        bool has_loaded = *result->proof.libcuda;
        suite->example = result;
        suite->is_asked |= result->asks_about_driver;
        suite->is_loaded |= has_loaded;
        suite->is_tested |= result_verified(result) && has_loaded;
        any_tested |= suite->is_tested;
        several_hosts |= !streq(result->host_label, results.items[0]->host_label);
    }
    /* As for a command, a driver that is not installed is passed over if another was tested. */
    FOR_EACH_VALUE (const struct suite_on_driver, suite, suites)
        if ((suite->is_asked || suite->is_loaded) && !suite->is_tested &&
            (*suite->example->libcuda_version || !any_tested))
            PUSH(arena, reasons, untested_sentence(arena, suite, several_hosts));
}

static bool asks_for_same_output(struct texts try_words)
{
    for (size_t i = 0; i < try_words.length && !streq(try_words.items[i], "--"); i++)
        if (streq(try_words.items[i], "--same-output"))
            return true;
    return false;
}

/* A published record has its paths cut and no folder, so a local one with that hash speaks for it.
 */
static const struct result *fullest_with(struct identities all, const struct result *result,
                                         const char *hash)
{
    const char *own = variable_text(result->hashes, hash);
    FOR_EACH_AT (other, all)
        if (*result->evidence && !*other->result->evidence &&
            streq(variable_text(other->result->hashes, hash), own))
            return other->result;
    return result;
}

static const char *folder_words(struct arena *arena, struct identities all, const char *hash)
{
    FOR_EACH_AT (other, all)
        if (*other->result->folder && streq(variable_text(other->result->hashes, "folder"), hash))
            return arena_printf(arena, "in %s", other->result->folder);
    return arena_printf(arena, "in the folder with the hash %s", hash);
}

/* With no hash of a folder, the same files are one workload in any, and the first names it. Other
 * files in another folder are still another workload, and no later revision of this one. */
static const char *first_folder_words(struct arena *arena, struct identities all,
                                      const struct result *result)
{
    const char *first = "";
    FOR_EACH_AT (other, all) {
        const struct result *it = other->result;
        if (*it->folder && !variable_find(it->hashes, "folder") &&
            streq(variable_text(it->hashes, "case"), variable_text(result->hashes, "case")) &&
            (!*first || strcmp(it->folder, first) < 0))
            first = it->folder;
    }
    return *first ? arena_printf(arena, "in %s", first) : "";
}

static void describe(struct arena *arena, struct identity *identity, struct identities all)
{
    const struct result *result = fullest_with(all, identity->result, "case");
    const char **parts = identity->parts;
    parts[COMMAND] = result->command.length ? texts_quoted(arena, result->command) : "";
    parts[CLIENT] = result->client.length
                        ? arena_printf(arena, "client %s", texts_quoted(arena, result->client))
                        : "";
    parts[READY] = *result->ready ? arena_printf(arena, "ready at %s", result->ready) : "";
    parts[SAME_OUTPUT] = asks_for_same_output(result->try_words) ? "same output" : "";
    const char *folder = variable_text(identity->result->hashes, "folder");
    parts[FOLDER] =
        *folder ? folder_words(arena, all, folder) : first_folder_words(arena, all, result);
}

/* Earlier releases recorded no folder. If the command is known from just one, that is taken. */
static void infer_folder(struct identity *identity, struct identities all)
{
    const char *found = "";
    FOR_EACH_AT (other, all) {
        const char *folder = other->parts[FOLDER];
        if (!*folder || !streq(other->parts[COMMAND], identity->parts[COMMAND]))
            continue;
        if (*found && !streq(found, folder))
            return;
        found = folder;
    }
    identity->parts[FOLDER] = found;
}

static void name_apart(struct arena *arena, struct identities all)
{
    bool varies[PART_COUNT] = {false};
    bool any_varies = false;
    FOR_EACH_AT (identity, all)
        for (enum part part = 0; part < PART_COUNT; part++)
            if (!streq(identity->parts[part], all.items[0].parts[part]))
                varies[part] = any_varies = true;
    FOR_EACH_AT (identity, all)
        for (enum part part = 0; part < PART_COUNT && any_varies; part++)
            if ((part == COMMAND || varies[part]) && *identity->parts[part])
                arena_append(arena, &identity->result->workload, "; ", "%s", identity->parts[part]);
}

void tell_workloads_apart(struct arena *arena, const struct map *merged)
{
    SCRATCH_ARENA(scratch);
    struct map by_name = {0};
    FOR_EACH_VALUE (struct result, result, *merged) {
        if (result->kind != KIND_WORKLOAD)
            continue;
        struct identities *all =
            MAP_AT(scratch, &by_name, result->cell.axis[AXIS_CASE], struct identities);
        PUSH(scratch, all, {.result = result});
    }
    FOR_EACH_VALUE (struct identities, all, by_name) {
        FOR_EACH_AT (identity, *all)
            describe(scratch, identity, *all);
        FOR_EACH_AT (identity, *all)
            if (!*identity->parts[FOLDER])
                infer_folder(identity, *all);
        name_apart(arena, *all);
    }
}

bool outputs_differ(const struct result *one, const struct result *other)
{
    return *one->output_hash && *other->output_hash && !streq(one->output_hash, other->output_hash);
}

static bool comes_before(const struct result *one, const struct result *other)
{
    int order = cell_is(&other->cell, AXIS_DRIVER, "installed") -
                cell_is(&one->cell, AXIS_DRIVER, "installed");
    order = order ? order : strverscmp(one->libcuda_version, other->libcuda_version);
    return (order ? order : strcmp(one->cell.id, other->cell.id)) < 0;
}

/* It takes both drivers to show the difference. */
static const char *replay_beside(struct arena *arena, const char *replay, const char *driver)
{
    const char *option = strstr(replay, " --driver ");
    AUTO_FREE char *name = shell_quoted(driver);
    return option ? arena_printf(arena, "%.*s --driver %s%s", (int)(option - replay), replay, name,
                                 option)
                  : replay;
}

static void mark_corrupt(struct arena *arena, struct result *result, const struct result *first)
{
    const char *message = arena_printf(arena, "its output differs from that on driver %s",
                                       driver_label(arena, first));
    FOR_EACH_AT (outcome, result->outcomes) {
        if (outcome->signature.outcome != OUTCOME_PASS)
            continue;
        outcome->signature = signature_of(arena, OUTCOME_CORRUPT, "", "run", message);
        outcome->replay = replay_beside(arena, result->replay, first->cell.axis[AXIS_DRIVER]);
    }
    result_sum_up(result);
    result->last_verdict = result->verdict;
}

void compare_outputs(struct arena *arena, const struct map *merged)
{
    SCRATCH_ARENA(scratch);
    struct results hashed = {0};
    FOR_EACH_VALUE (const struct result, result, *merged)
        if (*result->output_hash)
            PUSH(scratch, &hashed, result);
    struct map by_case = results_by_case(scratch, hashed);
    FOR_EACH_VALUE (struct result, result, *merged) {
        if (!*result->output_hash)
            continue;
        const struct result *first = result;
        struct results others = controls_along(scratch, &by_case, result, AXIS_DRIVER, ANY_OTHER);
        FOR_EACH (other, others)
            first = comes_before(other, first) ? other : first;
        if (outputs_differ(result, first))
            mark_corrupt(arena, result, first);
    }
}
