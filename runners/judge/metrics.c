#include "metrics.h"

#include "statistics.h"
#include "text.h"

#include <fnmatch.h>
#include <math.h>

#define PEAK_RSS "peak_rss_kib"

/* Below these, a rise is a large part of nothing. The first is what the cases call a leak; RSS
 * moves in whole pages. */
static double least_rise(const char *metric)
{
    if (same(metric, "live_bytes_per_call"))
        return 16;
    if (same(metric, "rss_bytes_per_call"))
        return 1024;
    if (same(metric, "seconds"))
        return 0.1;
    return fnmatch("*_kib", metric, 0) == 0 ? 32 * 1024 : 0;
}

static void add_change(value *changes, const char *metric, const value *from, const value *to,
                       double threshold)
{
    const value *before = field(field(from, "metrics"), metric);
    const value *after = field(field(to, "metrics"), metric);
    if (!length_of(before) || !length_of(after))
        return;
    double base = median_of(before);
    double rise = median_of(after) - base;
    if (!isfinite(rise))
        return;
    size_t samples = length_of(before) < length_of(after) ? length_of(before) : length_of(after);
    value *change = new_object();
    set_text(change, "metric", metric);
    set(change, "from", new_number(base));
    set(change, "to", new_number(base + rise));
    set(change, "change", base > 0 && isfinite(rise / base) ? new_number(rise / base) : NULL);
    set_integer(change, "samples", (int64_t)samples);
    if (rise > threshold * fabs(base) && rise >= least_rise(metric))
        set(change, "p_value", new_number(chance_of_shift(after, before)));
    push(changes, change);
}

static value *compared_metrics(const value *cell)
{
    value *names = new_list();
    EACH (metric, field(cell, "measures"))
        push(names, shared(metric));
    /* What a case that loops for a time comes to depends on how often it got round. */
    if (!field(cell, "duration"))
        push_once(names, PEAK_RSS);
    return names;
}

void drop_unshown_metrics(value *cell)
{
    value *metrics = field(cell, "metrics");
    for (struct lh_entry *next = first_field(metrics), *entry; (entry = next);) {
        next = lh_entry_next(entry);
        if (!same(KEY(entry), PEAK_RSS) && !contains(field(cell, "measures"), KEY(entry)))
            json_object_object_del(metrics, KEY(entry));
    }
}

value *metric_changes(const value *from, const value *to, double threshold)
{
    value *changes = new_list();
    HELD value *names = compared_metrics(to);
    EACH (metric, names)
        add_change(changes, text_of(metric), from, to, threshold);
    return changes;
}

bool has_lone_metric(const value *from, const value *to)
{
    HELD value *names = compared_metrics(to);
    EACH (metric, names)
        if (!field(field(from, "metrics"), text_of(metric)) !=
            !field(field(to, "metrics"), text_of(metric)))
            return true;
    return false;
}

char *short_number(double number)
{
    return format(fabs(number) < 100 ? "%.3g" : "%.0f", number);
}

char *metric_sentence(const value *change)
{
    OWNED char *from = short_number(number_at(change, "from"));
    OWNED char *to = short_number(number_at(change, "to"));
    char *sentence = format("%s %s -> %s", text_at(change, "metric"), from, to);
    if (field(change, "change"))
        append(&sentence, " ", "(%+.0f%%)", 100 * number_at(change, "change"));
    return sentence;
}
