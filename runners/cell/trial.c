#include "trial.h"

#include "cell_record.h"
#include "classify.h"
#include "describe.h"
#include "process.h"
#include "survey.h"
#include "text.h"

#include <inttypes.h>

enum { RERUN_LIMIT = 5 };

struct trial {
    const struct run *run;
    const value *cell;
    int device;
    int64_t seed;
    bool traced;
};

static void add_option(value *arguments, const char *name, double number)
{
    OWNED char *option = format("--%s=%.17g", name, number);
    push(arguments, new_text(option));
}

static value *arguments_of(const struct trial *trial)
{
    value *arguments = new_list();
    OWNED char *program = run_path(trial->run, text_at(trial->cell, "program"));
    push(arguments, new_text(program));
    add_option(arguments, "seed", (double)trial->seed);
    add_option(arguments, "device", trial->device);
    add_option(arguments, "gpus", (double)length_of(gpus_of_cell(trial->run, trial->cell)));
    if (field(trial->cell, "duration"))
        add_option(arguments, "duration", number_at(trial->cell, "duration"));
    return arguments;
}

static double timeout_of(const struct trial *trial)
{
    const value *cell = trial->cell;
    return field(cell, "timeout") ? number_at(cell, "timeout")
                                  : number_at(cell, "duration") + number_at(cell, "grace");
}

/* Runs the process and returns its signature. The caller releases `seen`. */
static value *observe(const struct trial *trial, value *environment, struct observation *seen)
{
    const struct run *run = trial->run;
    HELD value *arguments = arguments_of(trial);
    OWNED char *spare_folder = folder_of(run->record_path);
    process_observe(&(struct launch){.arguments = arguments,
                                     .environment = environment,
                                     .spare_folder = spare_folder,
                                     .timeout = timeout_of(trial),
                                     .traced = trial->traced},
                    seen);

    const value *driver = field(field(run->header, "drivers"), text_at(trial->cell, "driver"));
    OWNED char *malloc_file = run_real_path(run, text_at(trial->cell, "malloc_file"));
    OWNED char *libcudart = run_real_path(run, text_at(trial->cell, "libcudart"));
    struct expectation expected = {
        .malloc_file = malloc_file,
        .libcuda = driver ? text_at(driver, "libcuda") : NULL,
        .libcudart = libcudart,
    };
    return classify(seen, &expected);
}

static bool glibc_is_refused_too(const struct trial *trial, const value *entry)
{
    HELD value *control = run_cell(trial->run, text_at(trial->cell, "glibc_control"));
    if (!control)
        return true; /* this is the control */
    struct trial again = *trial;
    again.cell = control;
    HELD value *record = describe_cell(trial->run, control, trial->device);
    struct observation seen;
    HELD value *theirs = observe(&again, field(record, "environment"), &seen);
    observation_release(&seen);
    return is_refusal(theirs) && has_text(theirs, "code", text_at(entry, "code"));
}

static void add_evidence(value *entry, const struct observation *seen, int64_t seed)
{
    OWNED char *log = observation_log(seen);
    set_integer(entry, "seed", seed);
    if (field(seen->metrics, "iterations"))
        set_integer(entry, "iteration", integer_at(seen->metrics, "iterations"));
    if (length_of(seen->stacks))
        set(entry, "stacks", shared(seen->stacks));
    if (*log)
        set_text(entry, "log", log);
}

static value *run_trial(const struct trial *trial, bool confirming)
{
    value *record = describe_cell(trial->run, trial->cell, trial->device);
    if (field(record, "verdict"))
        return record;

    struct observation seen;
    HELD value *observed = observe(trial, field(record, "environment"), &seen);
    value *entry;
    if (is_refusal(observed) && glibc_is_refused_too(trial, observed))
        entry = new_signature(OUTCOME_UNSUPPORTED, text_at(observed, "code"), "",
                              has_text(observed, "code", "cuda 35")
                                  ? "the driver is too old for this runtime (error 35)"
                              : has_text(observed, "code", "cuda 803")
                                  ? "the driver library does not fit the kernel module (error 803)"
                                  : "compat drivers do not support this GPU (error 804)");
    else
        entry = shared(observed);

    enum outcome outcome = outcome_at(entry, "outcome");
    set_integer(entry, "count", 1);
    set_integer(entry, "confirming", confirming);
    if (outcome >= OUTCOME_INVALID)
        add_evidence(entry, &seen, trial->seed);
    push(list_at(record, "outcomes"), entry);
    set(record, "proof", proof_of(&seen));
    /* A process that was stopped halfway measured something else. */
    EACH_FIELD (metric, outcome == OUTCOME_PASS ? seen.metrics : NULL)
        push(list_at(object_at(record, "metrics"), KEY(metric)), shared(VALUE(metric)));
    observation_release(&seen);
    cell_sum_up(record);
    return record;
}

value *trials_screening(const struct run *run, const value *cell, int device, int64_t seed)
{
    struct trial trial = {run, cell, device, seed, false};
    value *record = run_trial(&trial, false);
    /* What is missing or refused now will not be there in the next trial. */
    if (has_text(record, "verdict", "skip"))
        set(record, "outcomes", NULL);
    bool repeat =
        length_of(field(record, "outcomes")) && !has_text(record, "verdict", "unsupported");
    for (int64_t done = 1; repeat && done < integer_at(cell, "trials"); done++) {
        trial.seed++;
        HELD value *more = run_trial(&trial, false);
        cell_add(record, more);
    }
    cell_sum_up(record);
    return record;
}

value *trial_confirming(const struct run *run, const value *cell, int device, int64_t seed)
{
    return run_trial(&(struct trial){run, cell, device, seed, false}, true);
}

value *stacks_by_rerun(const struct run *run, const value *cell, int device, const value *entry)
{
    struct trial trial = {run, cell, device, integer_at(entry, "seed"), true};
    HELD value *record = describe_cell(run, cell, device);
    value *stacks = NULL;
    for (int rerun = 0; !stacks && rerun < RERUN_LIMIT; rerun++) {
        struct observation seen;
        HELD value *again = observe(&trial, field(record, "environment"), &seen);
        if (has_text(again, "signature", text_at(entry, "signature")) && length_of(seen.stacks))
            stacks = shared(seen.stacks);
        observation_release(&seen);
    }
    return stacks;
}
