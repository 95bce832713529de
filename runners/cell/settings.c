#include "settings.h"

#include "classify.h"
#include "environment.h"
#include "outcome.h"
#include "process.h"
#include "text.h"

enum { CHECK_SECONDS = 60 };

void settings_check(const struct run *run, const value *cell, value *record)
{
    if (!length_of(field(cell, "allocator_settings")))
        return;
    /* However the cell gets its allocator, the check preloads it. */
    HELD value *preloading = copy_of((value *)cell);
    set_text(preloading, "link", "preload");
    set(preloading, "loads_allocator", NULL);
    set(preloading, "sanitizer", NULL);
    HELD value *environment = environment_of_cell(run, preloading);
    HELD value *arguments = new_list();
    OWNED char *program = run_path(run, "bin/allocmatrix-settings");
    push(arguments, new_text(program));
    EACH (name, field(cell, "allocator_settings"))
        push(arguments, shared(name));

    struct observation seen;
    process_observe(&(struct launch){.arguments = arguments,
                                     .environment = environment,
                                     .spare_folder = run->results,
                                     .timeout = CHECK_SECONDS},
                    &seen);
    OWNED char *malloc_file = run_real_path(run, text_at(cell, "allocator_file"));
    HELD value *outcome = classify(&seen, &(struct expectation){.malloc_file = malloc_file});
    set(record, "settings_check", shared(seen.facts));
    observation_release(&seen);
    if (has_text(outcome, "outcome", "pass"))
        return;
    bool failed = is_failure(outcome_at(outcome, "outcome"));
    OWNED char *reason = failed ? format("the allocator does not start with its settings: %s",
                                         text_at(outcome, "signature"))
                                : format("%s", text_at(outcome, "message"));
    set_text(record, "verdict", failed ? "invalid" : text_at(outcome, "outcome"));
    set_text(record, "reason", reason);
}
