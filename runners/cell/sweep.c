#include "sweep.h"

#include "budget.h"
#include "clock.h"
#include "hash.h"
#include "locks.h"
#include "pool.h"
#include "protocol.h"
#include "resume.h"
#include "run_record.h"
#include "selection.h"
#include "steps.h"
#include "sweep_options.h"
#include "text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static value *chosen_cells(const struct run *run, const value *selection)
{
    HELD value *planned = run_selected_cells(run);
    value *chosen = selection_apply(selection, planned);
    if (!length_of(chosen))
        die(EXIT_BAD_INPUT, "no cell of this bundle matches the selectors");
    EACH_FIELD (axis, selection)
        EACH (glob, find(chosen, KEY(axis), "none") ? NULL : VALUE(axis))
            if (!selects_any(KEY(axis), glob, chosen))
                die(EXIT_BAD_INPUT, "--%s %s selects no cell beside the other selectors", KEY(axis),
                    text_of(glob));
    EACH (cell, chosen)
        if (field(cell, "timeout") && number_at(cell, "timeout") <= number_at(cell, "duration"))
            die(EXIT_BAD_INPUT, "%s runs for %g s, so a timeout of %g s would call it a hang",
                text_at(cell, "case"), number_at(cell, "duration"), number_at(cell, "timeout"));
    return chosen;
}

/* Deals the cells out in turn, as the planner does. */
static value *own_shard(value *part, value *cells)
{
    size_t count = (size_t)integer_at(part, "shards");
    if (!count || field(part, "plan"))
        return shared(cells);
    if (count > length_of(cells))
        die(EXIT_BAD_INPUT, "--shard: %zu cells cannot fill %zu shards", length_of(cells), count);
    value *own = new_list();
    HELD value *ids = new_list();
    EACH (cell, cells) {
        push(ids, shared(field(cell, "id")));
        if (cell_index % count + 1 == (size_t)integer_at(part, "shard"))
            push(own, shared(cell));
    }
    OWNED char *hash = hash_of_text(one_line(ids));
    set_text(part, "plan", hash);
    return own;
}

static void screen(const struct run *run, const struct job *job)
{
    HELD value *cell = run_cell(run, text_at(job->cell, "id"));
    json_object_put(step_screen(run, cell, job->device));
}

static void screen_each(const struct run *run, const value *cells, int width)
{
    OWNED struct job *jobs = allocated(calloc(length_of(cells), sizeof *jobs));
    EACH (cell, cells)
        jobs[cell_index] = (struct job){.cell = cell, .device = ANY_DEVICE};
    struct pool pool = {run, width, screen, "Screening", 0, length_of(cells), 0};
    pool_run(&pool, jobs, length_of(cells));
}

void sweep(struct run *run, int count, char **arguments)
{
    struct sweep_request request = {".",        new_object(),         new_list(),
                                    new_list(), pool_default_width(), false};
    const char *launcher = arguments[0];
    read_sweep_options(run, &request, count, arguments);
    value *cells = own_shard(field(run->plan, "part"), chosen_cells(run, request.selection));
    run_sort_by_turn(cells);
    if (field(run->plan, "budget"))
        run->deadline = seconds_now() + number_at(run->plan, "budget");
    else
        resume_allow(run, cells);
    if (!request.resumes || !resume_run(run, request.results)) {
        step_begin(run, request.results);
        lock_take(run, OWNER_LOCK, LOCK_EX);
    }
    if (run->deadline) {
        HELD value *own = run_records_in(run->results);
        EACH (path, own)
            push(request.evidence, shared(path));
        budget_spend(run, cells, request.evidence, request.width);
    } else {
        screen_each(run, cells, request.width);
    }
    step_finish(run, cells, request.width);

    value *judge = new_list();
    push(judge, new_text(run_path(run, "bin/allocmatrix-judge")));
    push(judge, new_text("run"));
    push(judge, new_text(format("--known=%s/known-issues.json", run->stage)));
    push(judge, new_text(format("--replay-with=%s", launcher)));
    EACH (option, request.judge_options)
        push(judge, shared(option));
    push(judge, new_text(run->record_path));
    execv(text_of(item_at(judge, 0)), argument_vector(judge));
    die(EXIT_NO_ANSWER, "cannot start %s: %s", text_of(item_at(judge, 0)), strerror(errno));
}
