#include "cell_record.h"

#include "text.h"

#include <inttypes.h>
#include <string.h>

const char *const cell_axes[] = {"case",   "allocator", "link", "toolkit", "cudart",
                                 "driver", "platform",  "env",  "tool",    NULL};

const char *const host_facts[] = {"kernel_module", "glibc", "architecture",
                                  "page_size",     "os",    NULL};

void cell_adopt_host(value *cell, const value *header)
{
    for (const char *const *fact = host_facts; *fact; fact++)
        if (!json_object_object_get_ex(cell, *fact, NULL))
            set(cell, *fact, copy_of(field(header, *fact)));
}

static void fill_gaps(value *object, const value *from)
{
    EACH_FIELD (entry, from)
        if (!field(object, KEY(entry)))
            set(object, KEY(entry), copy_of(VALUE(entry)));
}

static void add_outcomes(value *holder, const value *more)
{
    value *outcomes = list_at(holder, "outcomes");
    EACH (entry, field(more, "outcomes")) {
        value *known = find(outcomes, "signature", text_at(entry, "signature"));
        if (!known) {
            push(outcomes, copy_of(entry));
            continue;
        }
        increase(known, "count", integer_at(entry, "count"));
        increase(known, "confirming", integer_at(entry, "confirming"));
        fill_gaps(known, entry);
    }
}

static void add_controls(value *cell, const value *more)
{
    EACH (control, field(more, "controls")) {
        value *known = find(field(cell, "controls"), "id", text_at(control, "id"));
        if (!known) {
            push(list_at(cell, "controls"), copy_of(control));
            continue;
        }
        add_outcomes(known, control);
        cell_sum_up(known);
    }
}

bool cell_add_samples(value *cell, const value *more)
{
    bool full = true;
    EACH_FIELD (metric, field(more, "metrics")) {
        value *samples = list_at(object_at(cell, "metrics"), KEY(metric));
        EACH (sample, VALUE(metric))
            if (length_of(samples) < SAMPLE_LIMIT)
                push(samples, shared(sample));
        full = full && length_of(samples) >= SAMPLE_LIMIT;
    }
    return full && first_field(field(more, "metrics"));
}

void cell_add_proof(value *cell, const char *key, value *content)
{
    value *before = NULL;
    if (json_object_object_get_ex(object_at(cell, "proof"), key, &before) && (before || !content))
        return;
    value *proof = copy_of(field(cell, "proof"));
    set(proof, key, copy_of(content));
    set(cell, "proof", proof);
}

void cell_add(value *cell, value *more)
{
    add_outcomes(cell, more);
    add_controls(cell, more);
    cell_add_samples(cell, more);
    object_at(cell, "proof");
    EACH_FIELD (entry, field(more, "proof"))
        cell_add_proof(cell, KEY(entry), VALUE(entry));
    fill_gaps(cell, more);
    cell_sum_up(cell);
}

static int worst_first(const void *left, const void *right)
{
    const value *a = *(value *const *)left;
    const value *b = *(value *const *)right;
    int order = (int)outcome_at(b, "outcome") - (int)outcome_at(a, "outcome");
    if (!order && integer_at(a, "count") != integer_at(b, "count"))
        order = integer_at(a, "count") > integer_at(b, "count") ? -1 : 1;
    return order ? order : strcmp(text_at(a, "signature"), text_at(b, "signature"));
}

static int64_t count_of(const value *outcomes, const char *counter, bool failures_only)
{
    int64_t sum = 0;
    EACH (entry, outcomes)
        if ((!failures_only || is_failure(outcome_at(entry, "outcome"))) &&
            __builtin_add_overflow(sum, integer_at(entry, counter), &sum))
            return INT64_MAX;
    return sum;
}

static void count_trials(value *cell, const value *outcomes)
{
    set_integer(cell, "trials", count_of(outcomes, "count", false));
    set_integer(cell, "failures", count_of(outcomes, "count", true));
    HELD value *confirming = new_object();
    set_integer(confirming, "trials", count_of(outcomes, "confirming", false));
    set_integer(confirming, "failures", count_of(outcomes, "confirming", true));
    if (!json_object_equal(confirming, field(cell, "confirming")))
        set(cell, "confirming", shared(confirming));
}

void cell_sum_up(value *cell)
{
    value *outcomes = list_at(cell, "outcomes");
    json_object_array_sort(outcomes, worst_first);
    value *worst = item_at(outcomes, 0);
    if (worst) {
        enum outcome verdict = outcome_at(worst, "outcome");
        set_text(cell, "verdict", outcome_name(verdict));
        set_text(cell, "reason", text_at(worst, is_failure(verdict) ? "signature" : "message"));
    }
    count_trials(cell, outcomes);
}

char *cell_key(const value *cell)
{
    return format("%s %s", text_at(cell, "id"), text_at(cell, "fingerprint"));
}

void cells_add(value *cells, value *cell)
{
    OWNED char *key = cell_key(cell);
    if (field(cells, key))
        cell_add(field(cells, key), cell);
    else
        set(cells, key, shared(cell));
}

bool was_screened(const value *cell)
{
    int64_t confirming = integer_at(field(cell, "confirming"), "trials");
    return cell &&
           (!confirming || integer_at(cell, "trials") > confirming || field(cell, "left_out"));
}

bool cell_verified(const value *cell)
{
    enum outcome verdict = outcome_at(cell, "verdict");
    return verdict == OUTCOME_PASS || is_failure(verdict);
}

bool cell_fails_alike(const value *cell, const value *control)
{
    EACH (entry, field(cell, "outcomes"))
        if (is_failure(outcome_at(entry, "outcome")) &&
            !find(field(control, "outcomes"), "signature", text_at(entry, "signature")))
            return false;
    return true;
}

bool cell_has_invalid(const value *cell)
{
    const char *invalid = outcome_name(OUTCOME_INVALID);
    return has_text(cell, "verdict", invalid) || find(field(cell, "outcomes"), "outcome", invalid);
}

char *cell_rate(const value *cell)
{
    const char *verdict = text_at(cell, "verdict");
    if (!cell_verified(cell))
        return format("%s", verdict);
    const value *confirming = field(cell, "confirming");
    int64_t failures = integer_at(cell, "failures");
    const value *counts = failures && integer_at(confirming, "trials") ? confirming : cell;
    char *rate = format("%s", verdict);
    for (enum outcome milder = outcome_at(cell, "verdict"); milder-- > OUTCOME_FAIL;)
        if (find(field(cell, "outcomes"), "outcome", outcome_name(milder)))
            append(&rate, "+", "%s", outcome_name(milder));
    append(&rate, " ", "%" PRId64 "/%" PRId64, integer_at(counts, "failures"),
           integer_at(counts, "trials"));
    if (failures && !integer_at(counts, "failures"))
        append(&rate, " ", "+%" PRId64, failures);
    return rate;
}
