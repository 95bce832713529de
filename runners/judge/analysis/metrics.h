/* How a cell's numbers moved between the two sides of a pair. More is always worse. No I/O. */
#pragma once

#include "result.h"

#define PEAK_RSS "peak_rss_kib"

/* With fewer samples a side, no rise can be found. */
enum { FEWEST_SAMPLES = 5 };

struct metric_change {
    const char *metric;
    double from; /* the medians */
    double to;
    bool has_fraction;
    double fraction;
    int64_t samples; /* of the side that has fewer */
    bool has_risen;  /* by more than the threshold */
    double p_value;  /* then, the chance that noise would do that */
    bool is_paired;  /* all of this is of the rounds in which both sides alternated */
    /* Load only adds time, so it has to last throughout to do either of these. */
    bool low_end_has_risen;
    bool all_have_risen; /* each sample lies above all of the first side's */
};

struct metric_changes {
    VECTOR_OF(struct metric_change);
};

struct metric_changes metric_changes(struct arena *arena, const struct result *from,
                                     const struct result *to, double threshold);
/* Whether one that would be compared has samples on one side only. */
bool has_lone_metric(const struct result *from, const struct result *to);
/* "host_pointer_ns 626 -> 1308 (+109%)" */
const char *metric_sentence(struct arena *arena, const struct metric_change *change);
/* " (+109%)", to follow the two medians; or "". */
const char *percent_after(struct arena *arena, const struct metric_change *change);
/* With as many digits as a reader needs. */
const char *short_number(struct arena *arena, double number);
/* As "+12%", and never "-0%". */
const char *signed_percent(struct arena *arena, double fraction);
