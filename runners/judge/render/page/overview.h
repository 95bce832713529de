/* The three questions that people come with, each answered for all hosts at once. */
#pragma once

#include "footprints.h"
#include "upgrades.h"
#include "writer.h"

/* Among the published pages. */
#define DETAILS "details"
#define WHOLE_OVERVIEW DETAILS "/every-build"

struct overview {
    const struct report *report;
    struct upgrades upgrades;
    struct footprints footprints;
    /* How many rows there is room for, and with them drivers and notes; 0 for everything. */
    size_t room;
    bool is_published; /* so there are pages to link to */
    const char *plot;  /* its address; NULL if there is none */
};

enum { USUAL_ROOM = 24 };

struct overview overview_of(struct arena *arena, const struct report *report, size_t room);
/* The published page of the result's driver and system, without ".md". */
const char *driver_page(struct arena *arena, const struct result *result);
/* Those that there is room for. */
struct footprints shown_footprints(const struct overview *overview);
/* What to say in place of a grid with no rows. */
const char *why_no_grid(struct arena *arena, const struct report *report);

void page_preloading(const struct page *page, const struct overview *overview);
void page_to_avoid(const struct page *page, const struct overview *overview);
void page_upgrades(const struct page *page, const struct overview *overview);
void page_footprints(const struct page *page, const struct overview *overview);
/* All four, in that order. */
void page_overview(const struct page *page, const struct overview *overview);
