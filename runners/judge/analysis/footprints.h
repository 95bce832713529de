/* What each allocator does to memory and start-up, on one host and driver. No I/O. */
#pragma once

#include "result.h"

enum footprint_part { FOOTPRINT_START_UP, FOOTPRINT_RESIDENT, FOOTPRINT_KEPT, FOOTPRINT_PARTS };

struct footprint_measure {
    const char *title;
    const char *unit;
    const char *meaning;
    const char *case_name;
    const char *metrics[2]; /* which add up */
    double scale;
};
extern const struct footprint_measure footprint_measures[FOOTPRINT_PARTS];

struct footprint {
    const char *label;
    bool is_glibc;
    double medians[FOOTPRINT_PARTS];
    size_t samples[FOOTPRINT_PARTS]; /* 0 where it was not measured */
    bool is_apart[FOOTPRINT_PARTS];  /* a time that no run measured beside glibc's */
};

struct footprints {
    const struct result *example; /* it names the host and the driver */
    VECTOR_OF(struct footprint);  /* in the order of the grid */
};

/* Of the host and driver that have the most numbers. */
struct footprints footprints_of(struct arena *arena, struct results results);
/* Whether any of them has that number. */
bool footprints_have(struct footprints footprints, enum footprint_part part);
/* Whether it has too few samples, or is apart. */
bool footprint_is_doubtful(const struct footprint *footprint, enum footprint_part part);
/* "288"; "288?" if it is doubtful; "-" if it has no samples. */
const char *footprint_text(struct arena *arena, const struct footprint *footprint,
                           enum footprint_part part);
