#include "confirm.h"

#include "cell_record.h"
#include "describe.h"
#include "pool.h"
#include "run_record.h"
#include "text.h"
#include "trial.h"

/* Keeps the confirming seeds apart from the screening ones, so that the trials are fresh. */
enum { SEED_OFFSET = 1000000 };

static void confirm_once(const struct run *run, const struct job *job)
{
    HELD value *record = trial_confirming(run, job->cell, job->device, job->seed);
    run_record_append(run->record_path, record);
}

static void add_member(const struct run *run, value *group, const char *id, const value *screened,
                       const value *suspect)
{
    const value *before = field(screened, id);
    HELD value *cell = run_cell(run, id);
    if (!cell || find(group, "id", id) || (before && !cell_verified(before)))
        return;
    /* The same GPU as before, or the counts could not be added up. */
    int device = device_of_cell(cell, (int)integer_at(before ? before : suspect, "device"));
    HELD value *described = describe_cell(run, cell, device);
    set_integer(cell, "device", device);
    if (!field(described, "verdict"))
        push(group, shared(cell));
}

/* Lists of planned cells, by case. Suspects of one case share their controls. */
static value *group_suspects(const struct run *run, const value *screened)
{
    value *groups = new_object();
    EACH_FIELD (entry, screened) {
        const value *suspect = VALUE(entry);
        if (!is_failure(outcome_at(suspect, "verdict")))
            continue;
        HELD value *cell = run_cell(run, KEY(entry));
        value *group = list_at(groups, text_at(suspect, "case"));
        add_member(run, group, KEY(entry), screened, suspect);
        EACH (id, field(cell, "controls"))
            add_member(run, group, text_of(id), screened, suspect);
    }
    return groups;
}

bool confirm_suspects(const struct run *run, const value *screened, int width)
{
    HELD value *groups = group_suspects(run, screened);
    size_t rounds = (size_t)integer_at(run->header, "confirm_trials");
    bool sound = true;
    EACH_FIELD (entry, groups) {
        const value *group = VALUE(entry);
        size_t members = length_of(group);
        OWNED struct job *jobs = allocated(calloc(rounds * members + 1, sizeof *jobs));
        /* A race's rate drifts from minute to minute, so every round holds every member. The
         * order turns, so that no member always starts beside the same neighbour. */
        for (size_t i = 0; i < rounds * members; i++) {
            size_t round = i / members;
            const value *cell = item_at(group, (i + round) % members);
            jobs[i] = (struct job){
                .cell = cell,
                .device = (int)integer_at(cell, "device"),
                .seed = integer_at(run->header, "seed") + SEED_OFFSET + (int64_t)round,
            };
        }
        OWNED char *title = format("Confirming %s beside its controls", KEY(entry));
        sound &= pool_run(&(struct pool){run, width, title, confirm_once}, jobs, rounds * members);
    }
    return sound;
}

static value *as_control(const value *record)
{
    static const char *const names[] = {"id", "allocator", "driver", "libcuda_version", NULL};
    static const char *const signature[] = {"signature", "outcome",    "code", "phase",
                                            "message",   "confirming", NULL};
    value *control = new_object();
    copy_fields(control, record, names);
    EACH (entry, field(record, "outcomes")) {
        if (!integer_at(entry, "confirming"))
            continue;
        value *copy = new_object();
        copy_fields(copy, entry, signature);
        set_integer(copy, "count", integer_at(entry, "confirming"));
        push(list_at(control, "outcomes"), copy);
    }
    cell_sum_up(control);
    return control;
}

void attach_controls(const value *cell, value *record, const value *all)
{
    EACH (id, field(cell, "controls")) {
        const value *control = field(all, text_of(id));
        if (integer_at(field(control, "confirming"), "trials"))
            push(list_at(record, "controls"), as_control(control));
    }
}
