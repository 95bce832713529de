#include "sweep.h"

#include "cell_record.h"
#include "pool.h"
#include "protocol.h"
#include "selection.h"
#include "steps.h"
#include "text.h"

#include <errno.h>
#include <getopt.h>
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
    "  --duration SECONDS    for the cases that loop\n"
    "  --seed N              of the first trial\n"
    "  --timeout SECONDS     for each trial\n"
    "  -j, --jobs N          trials at once\n"
    "  --require-gpu         exit 3 unless a GPU was tested\n"
    "  --all                 every row and every stack\n"
    "  --json                one JSON object instead of the table\n";

struct request {
    const char *results;
    value *selection;
    value *judge_options;
    int width;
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
        set_integer(run->plan, "confirm_trials", (int64_t)number_within(name, text, 1, 1e6, true));
    else if (same(name, "seed"))
        set_integer(run->plan, name, (int64_t)number_within(name, text, 0, 1e15, true));
    else if (same(name, "duration") || same(name, "timeout"))
        set(run->overrides, name, new_number(number_within(name, text, 0.001, 1e7, false)));
    else if (same(name, "require-gpu"))
        set_flag(run->plan, "require_gpu", true);
    else if (same(name, "json") || same(name, "all"))
        push(request->judge_options, new_text(same(name, "all") ? "--all" : "--format=json"));
    else
        push(list_at(request->selection, name), new_text(text));
}

static void read_options(struct run *run, struct request *request, int count, char **arguments)
{
    static const char *const valued[] = {"results", "jobs",     "trials", "confirm-trials",
                                         "seed",    "duration", "timeout"};
    static const char *const flags[] = {"require-gpu", "json", "all", "help"};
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

static void screen(const struct run *run, const struct job *job)
{
    json_object_put(step_screen(run, job->cell, job->device));
}

void sweep(struct run *run, int count, char **arguments)
{
    struct request request = {".", new_object(), new_list(), pool_default_width()};
    const char *launcher = arguments[0];
    read_options(run, &request, count, arguments);
    value *cells = chosen_cells(run, request.selection);
    step_begin(run, request.results);

    struct job *jobs = allocated(calloc(length_of(cells), sizeof *jobs));
    EACH (cell, cells)
        jobs[cell_index] = (struct job){.cell = cell, .device = ANY_DEVICE};
    pool_run(&(struct pool){run, request.width, "Screening", screen}, jobs, length_of(cells));
    free(jobs);
    step_finish(run, cells, request.width);

    char *judge[16] = {run_path(run, "bin/allocmatrix-judge"), "run",
                       format("--known=%s/known-issues.json", run->stage),
                       format("--replay-with=%s", launcher), run->record_path};
    EACH (option, request.judge_options)
        if (5 + option_index < COUNT(judge) - 1)
            judge[5 + option_index] = (char *)text_of(option);
    execv(judge[0], judge);
    die(EXIT_NO_ANSWER, "cannot start %s: %s", judge[0], strerror(errno));
}
