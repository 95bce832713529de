#include "sweep.h"

#include "budget.h"
#include "cell_record.h"
#include "hash.h"
#include "locks.h"
#include "pool.h"
#include "protocol.h"
#include "resume.h"
#include "run_record.h"
#include "selection.h"
#include "steps.h"
#include "text.h"
#include "tree.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: run [OPTIONS]\n"
    "Runs the bundle's cells, prints their table and writes one record file.\n\n"
    "  --results DIR         where the record file goes (default: this folder)\n"
    "  --case, --allocator, --link, --toolkit, --cudart, --driver, --platform, --env NAME\n"
    "                        only the cells that match; a name or a glob, repeatable\n"
    "  --trials N            screening trials for each cell\n"
    "  --confirm-trials N    confirming trials for each suspect and control\n"
    "  --budget DURATION     as 90s, 20m or 2h: spend it where the evidence is thinnest\n"
    "  --evidence PATH       earlier records for --budget, besides those in --results\n"
    "  --resume              go on with the unfinished run of the same options\n"
    "  --no-keeper           do not keep the GPU initialised between trials\n"
    "  --duration SECONDS    for the cases that loop\n"
    "  --seed N              of the first trial\n"
    "  --timeout SECONDS     for each trial\n"
    "  -j, --jobs N          trials at once\n"
    "  --shard I/N           the I-th of N even parts of the cells\n"
    "  --label NAME          of this host, for `merge --expect`\n"
    "  --batch NAME          that the parts of one night share\n"
    "  --require-gpu         exit 3 unless a GPU was tested\n"
    "  --all                 every row and every stack\n"
    "  --json                one JSON object instead of the table\n";

struct request {
    const char *results;
    value *selection;
    value *judge_options;
    value *evidence;
    int width;
    bool resumes;
};

static double number_within(const char *option, const char *text, double least, double most,
                            bool whole)
{
    char *rest;
    double number = strtod(text, &rest);
    if (rest == text || *rest || !(number >= least && number <= most) ||
        (whole && number != (double)(int64_t)number))
        die(EXIT_BAD_INPUT, "--%s needs a%s number from %.10g to %.10g, not '%s'", option,
            whole ? " whole" : "", least, most, text);
    return number;
}

static double seconds_in(const char *text)
{
    static const char units[] = "smh";
    double seconds = 0;
    for (const char *at = text; *at && !isnan(seconds);) {
        char *rest;
        double number = strtod(at, &rest);
        const char *unit = strchr(units, tolower(*rest));
        bool is_time = rest > at && strspn(at, " 0123456789.") && unit && (*unit || at == text);
        seconds += is_time ? number * pow(60, *unit ? (double)(unit - units) : 0) : NAN;
        at = rest + (*rest != '\0');
    }
    if (!(seconds >= 1 && seconds <= 1e7))
        die(EXIT_BAD_INPUT, "--budget needs a time from 1s on, as 90s, 20m or 1h30m, not '%s'",
            text);
    return seconds;
}

static void take_shard(value *part, const char *text)
{
    if (field(part, "shards"))
        die(EXIT_BAD_INPUT, "--shard: these cells are one shard already");
    char *slash;
    char *rest = NULL;
    long index = strtol(text, &slash, 10);
    long count = *slash == '/' ? strtol(slash + 1, &rest, 10) : 0;
    if (!rest || *rest || index < 1 || index > count)
        die(EXIT_BAD_INPUT, "--shard needs I/N, with I from 1 to N, not '%s'", text);
    set_integer(part, "shard", index);
    set_integer(part, "shards", count);
}

static void take_option(struct run *run, struct request *request, const char *name,
                        const char *text)
{
    if (same(name, "help")) {
        fputs(usage, stdout);
        exit(0);
    }
    if (same(name, "results"))
        request->results = text;
    else if (same(name, "jobs"))
        request->width = (int)number_within(name, text, 1, 1024, true);
    else if (same(name, "trials"))
        set_integer(run->overrides, name, (int64_t)number_within(name, text, 1, 1e6, true));
    else if (same(name, "confirm-trials"))
        set_integer(run->plan, "confirm_trials", (int64_t)number_within(name, text, 0, 1e6, true));
    else if (same(name, "seed"))
        set_integer(run->plan, name, (int64_t)number_within(name, text, 0, 1e15, true));
    else if (same(name, "duration") || same(name, "timeout"))
        set(run->overrides, name, new_number(number_within(name, text, 0.001, 1e7, false)));
    else if (same(name, "budget"))
        set(run->plan, name, new_number(seconds_in(text)));
    else if (same(name, "evidence"))
        push(request->evidence, json_object_new_string(text));
    else if (same(name, "resume"))
        request->resumes = true;
    else if (same(name, "no-keeper"))
        set_flag(run->plan, "keeper", false);
    else if (same(name, "shard"))
        take_shard(object_at(run->plan, "part"), text);
    else if (same(name, "label") || same(name, "batch"))
        set_text(object_at(run->plan, "part"), name, text);
    else if (same(name, "require-gpu"))
        set_flag(run->plan, "require_gpu", true);
    else if (same(name, "json") || same(name, "all"))
        push(request->judge_options, new_text(same(name, "all") ? "--all" : "--format=json"));
    else
        push(list_at(request->selection, name), new_text(text));
}

static void read_options(struct run *run, struct request *request, int count, char **arguments)
{
    static const char *const valued[] = {"results", "jobs",     "trials",  "confirm-trials",
                                         "seed",    "duration", "timeout", "shard",
                                         "label",   "batch",    "budget",  "evidence"};
    static const char *const flags[] = {"require-gpu", "json",      "all",
                                        "help",        "no-keeper", "resume"};
    struct option options[32] = {0};
    size_t used = 0;
    for (size_t i = 0; i < COUNT(valued); i++)
        options[used++] = (struct option){.name = valued[i], .has_arg = required_argument};
    for (const char *const *axis = cell_axes; *axis; axis++)
        options[used++] = (struct option){.name = *axis, .has_arg = required_argument};
    for (size_t i = 0; i < COUNT(flags); i++)
        options[used++] = (struct option){.name = flags[i]};

    for (int index, found; (found = getopt_long(count, arguments, "hj:", options, &index)) != -1;) {
        if (found == '?')
            die(EXIT_BAD_INPUT, "see --help");
        const char *name = found == 'h' ? "help" : found == 'j' ? "jobs" : options[index].name;
        take_option(run, request, name, optarg);
    }
    if (field(run->plan, "budget") && field(run->overrides, "trials"))
        die(EXIT_BAD_INPUT, "--budget decides the number of trials, so leave out --trials");
    if (field(run->plan, "budget") && request->resumes)
        die(EXIT_BAD_INPUT,
            "--budget counts what earlier runs did by itself, so leave out --resume");
    if (optind < count)
        die(EXIT_BAD_INPUT, "unexpected argument '%s'; see --help", arguments[optind]);
}

static value *chosen_cells(const struct run *run, const value *selection)
{
    HELD value *planned = run_selected_cells(run);
    value *chosen = selection_apply(selection, planned);
    if (!length_of(chosen))
        die(EXIT_BAD_INPUT, "no cell of this bundle matches the selectors");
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
    struct request request = {".",        new_object(),         new_list(),
                              new_list(), pool_default_width(), false};
    const char *launcher = arguments[0];
    read_options(run, &request, count, arguments);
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
