#include "ledger.h"

#include "cell_record.h"
#include "labels.h"
#include "run_record.h"
#include "skim.h"
#include "text.h"

#include <string.h>

/* The counts of a cell that only passed. Those of failures hold a seed, and seldom recur. */
enum { RECURRING_LENGTH = 400, RECURRING_LIMIT = 10000 };

struct ledger {
    value *cells;
    value *places;    /* where each id has a record */
    value *shapes;    /* the cell for each line that was parsed whole, by what never varies in it */
    value *recurring; /* parsed counts, by their text */
    value *run;
    int64_t weight, device_cells, gpu_answers;
};

static void adopt_run(value *cell, const value *header, long line)
{
    cell_adopt_host(cell, header);
    const char *run = text_at(header, "run");
    set_text(cell, "last_run", run);
    set_text(cell, "last_verdict", text_at(cell, "verdict"));
    set_text(cell, "date", text_at(header, "started"));
    /* A cell whose environment hides the GPU still belongs in the table of that GPU's host. */
    const char *first_gpu = text_at(item_at(field(header, "gpus"), 0), "name");
    set_text(cell, "host_gpu", field(cell, "gpu") ? text_at(cell, "gpu") : first_gpu);
    OWNED char *host = host_label(cell);
    set_text(cell, "host", host);

    bool linkable = flag_at(header, "published") && is_run_id(run);
    OWNED char *evidence = linkable ? format("runs/%s.jsonl#L%ld", run, line) : NULL;
    set_text(cell, "evidence", evidence);
    EACH (entry, field(cell, "outcomes")) {
        if (outcome_at(entry, "outcome") < OUTCOME_INVALID) {
            json_object_object_del(entry,
                                   "evidence"); /* only ours are known to be harmless links */
            continue;
        }
        OWNED char *replay = replay_command(header, cell, entry);
        set_text(entry, "replay", replay);
        set_text(entry, "evidence", evidence);
    }
    OWNED char *replay = replay_command(header, cell, NULL);
    set_text(cell, "replay", replay);
}

static void tally(struct ledger *ledger, const value *cell, const value *counts)
{
    ledger->weight++;
    EACH (entry, field(counts, "outcomes"))
        if (__builtin_add_overflow(ledger->weight, integer_at(entry, "count"), &ledger->weight))
            ledger->weight = INT64_MAX / 2;
    ledger->device_cells += contains(field(cell, "needs"), "device");
    ledger->gpu_answers += cell_verified(counts) && field(cell, "gpu");
}

/* Returns the cell that it became part of, or NULL if later lines like it need the same care. */
static value *add_whole(struct ledger *ledger, value *cell, long line)
{
    static const char *const dated[] = {"last_run", "last_verdict", "date", "evidence", NULL};
    adopt_run(cell, field(ledger->run, "header"), line);
    tally(ledger, cell, cell);
    OWNED char *place = format("%s %s %s", text_at(cell, "id"), text_at(cell, "kernel_module"),
                               text_at(cell, "host_gpu"));
    bool has_newer = field(ledger->places, place);
    set_flag(ledger->places, place, true);
    if (field(cell, "not_tested")) {
        push_once(list_at(ledger->run, "not_tested"), text_at(cell, "not_tested"));
        /* That a cell could not run is no news once it has. */
        if (!has_newer)
            cells_add(ledger->cells, cell);
        return NULL;
    }
    OWNED char *key = cell_key(cell);
    value *known = field(ledger->cells, key);
    /* A night on which it was skipped must not make old trials look fresh. */
    if (known && !integer_at(known, "trials") && integer_at(cell, "trials"))
        copy_fields(known, cell, dated);
    cells_add(ledger->cells, cell);
    return field(ledger->cells, key);
}

static value *parse_counts(struct ledger *ledger, const char *text)
{
    bool may_recur = strlen(text) < RECURRING_LENGTH;
    value *known = may_recur ? field(ledger->recurring, text) : NULL;
    if (known)
        return shared(known);
    HELD value *counts = parse_object(text);
    if (!counts || counts_fault(counts))
        return NULL;
    if (may_recur && json_object_object_length(ledger->recurring) < RECURRING_LIMIT)
        set(ledger->recurring, text, shared(counts));
    return shared(counts);
}

/* False if the line has to be parsed whole: it is damaged, or has a new outcome. */
static bool add_counts(struct ledger *ledger, value *cell, const char *varying)
{
    static const char *const counted[] = {"verdict", "outcomes", "controls", NULL};
    size_t size = strlen(varying) + 1;
    OWNED char *piles = allocated(malloc(2 * size));
    bool whole = cell_wants_samples(cell) || !skim_object(varying, counted, piles, piles + size);
    HELD value *counts = parse_counts(ledger, whole ? varying : piles);
    if (!counts)
        return false;
    EACH (entry, field(counts, "outcomes"))
        if (!find(field(cell, "outcomes"), "signature", text_at(entry, "signature")) ||
            field(entry, "evidence"))
            return false;
    tally(ledger, cell, counts);
    cell_add_counts(cell, counts);
    return true;
}

/* Parsing is most of the time, and most of a line says what last night's said. */
static const char *take_line(void *context, const char *line, long number)
{
    static const char *const varying_fields[] = {"verdict", "outcomes", "controls",   "metrics",
                                                 "trials",  "failures", "confirming", NULL};
    struct ledger *ledger = context;
    size_t size = strlen(line) + 1;
    OWNED char *varying = allocated(malloc(2 * size));
    char *shape = varying + size;
    bool skimmed = skim_object(line, varying_fields, varying, shape);
    value *known = skimmed ? field(ledger->shapes, shape) : NULL;
    if (known && add_counts(ledger, known, varying))
        return NULL;

    const char *fault;
    HELD value *cell = run_record_cell(line, &fault);
    known = cell ? add_whole(ledger, cell, number) : NULL;
    if (known && skimmed)
        set(ledger->shapes, shape, shared(known));
    return fault;
}

value *ledger_of(const value *runs, value *problems)
{
    value *cells = new_object();
    HELD value *places = new_object();
    HELD value *shapes = new_object();
    HELD value *recurring = new_object();
    EACH (run, runs) {
        struct ledger ledger = {cells, places, shapes, recurring, run, 0, 0, 0};
        struct cell_taker taker = {take_line, &ledger};
        json_object_put(run_record_scan(text_at(run, "path"), &taker, problems));
        set_integer(run, "weight", ledger.weight);
        set_integer(run, "device_cells", ledger.device_cells);
        set_integer(run, "gpu_answers", ledger.gpu_answers);
    }
    EACH_FIELD (entry, cells)
        cell_sum_up(VALUE(entry));
    return cells;
}
