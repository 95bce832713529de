#include "public_line.h"

#include "codec.h"
#include "redaction.h"
#include "text.h"

#include <string.h>

/* Lists of what is kept, so that a field added later stays private until it is named here. */
// clang-format off
static const char *const header_keys[] = {
    "schema", "run", "started", "finished", "release", "suite", "confirm_trials", "seed",
    "gpu_state", "gpu_problem", "keeper", "budget", HOST_KEYS, NULL};
static const char *const result_keys[] = {
    "id",
#define AXIS(constant, name, ...) name,
#include "axes.def"
#undef AXIS
    "kind", "needs", "allocator_version", "toolkit_version", "libcuda_version",
    "gpu", "duration", "timeout", "hashes", "settings", "image_digest", "gpu_passing",
    "fingerprint", "verdict", "reason", "not_tested", "trials", "failures", "confirming", "metrics",
    "controls", "measures", "no_cuda_control", "settings_check", "command", "ready", "client",
    "try_words", "allocator_family", "allocator_build", "allocator_traits", "gpu_kept",
    "devices_chosen", "rounds", "members", "skipped_members", "output_hash", HOST_KEYS,
    "proof", "findings", "audit", "memory_over_time", "asks_about_driver", NULL};
static const char *const outcome_keys[] = {
    "signature", "outcome", "code", "phase", "message", "count", "confirming", "seed", "iteration",
    "stacks", "member", "order", "fixed_order", "last_line", "peak_rss_kib", NULL};
static const char *const other_stacks_keys[] = {"seed", "iteration", "stacks", NULL};
// clang-format on

static const char *redacted_line(struct arena *arena, json_t *kept)
{
    AUTO_JSON json_t *line = redacted(kept);
    return arena_text(arena, one_line(line));
}

/* As it is typed in a checkout. Redaction leaves only a path's last part, by which a matrix among
 * the examples would not be found. */
static const char *word_in_checkout(struct texts command, size_t index)
{
    const char *word = command.items[index];
    if (!index)
        return "./allocmatrix";
    const char *example = strstr(word, "/examples/");
    bool is_example = example && example + strlen("/examples/") == base_name(word) &&
                      streq(command.items[index - 1], "--matrix");
    return is_example ? example + 1 : word;
}

const char *public_header_line(struct arena *arena, const struct run_header *header)
{
    AUTO_JSON json_t *whole = encode(&run_header_schema, header, AS_RECORD);
    json_t *kept = new_object();
    copy_fields(kept, whole, header_keys);
    for (size_t i = 0; i < header->command.length; i++)
        push(list_at(kept, "command"), new_text(word_in_checkout(header->command, i)));
    FOR_EACH_AT (gpu, header->gpus)
        push(list_at(kept, "gpus"),
             encode_fields(new_object(), &gpu_schema, gpu, KEYS("name"), AS_RECORD));
    set_flag(kept, "published", true);
    set_integer(kept, "cells", header->cells.value);
    return redacted_line(arena, kept);
}

static json_t *public_outcome(const struct outcome_count *outcome)
{
    json_t *kept =
        encode_fields(new_object(), &outcome_count_schema, outcome, outcome_keys, AS_RECORD);
    FOR_EACH_AT (other, outcome->other_stacks)
        push(list_at(kept, "other_stacks"), encode_fields(new_object(), &trial_stacks_schema, other,
                                                          other_stacks_keys, AS_RECORD));
    return kept;
}

const char *public_result_line(struct arena *arena, const struct result *result)
{
    struct result shown = *result;
    /* An engine's error may name a private image. */
    if (*shown.not_tested && !cell_is(&shown.cell, AXIS_PLATFORM, "host")) {
        shown.not_tested = "its container or its GPU failed";
        shown.reason = "not tested: its container or its GPU failed";
    }
    json_t *kept = encode_fields(new_object(), &result_schema, &shown, result_keys, AS_RECORD);
    FOR_EACH_AT (outcome, shown.outcomes)
        push(list_at(kept, "outcomes"), public_outcome(outcome));
    return redacted_line(arena, kept);
}
