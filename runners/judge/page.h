/* The report as people read it. */
#pragma once

#include "writer.h"

struct page {
    const struct writer *writer;
    FILE *out;
    bool every_row; /* the variants that passed too */
    bool in_full;   /* whole stacks, and those of known failures too */
};

/* Writes `report`, the object that --json prints. */
void page_write(const struct page *page, const value *report);

/* The parts, which page_write puts together. */
void page_grids(const struct page *page, const value *cells);
void page_numbers(const struct page *page, const value *grids, const char *host);
void page_findings(const struct page *page, const value *report);

/* Rows and columns as grid.h has them, in as many blocks as the writer's width asks for. */
void page_table(const struct page *page, const value *rows, const value *columns,
                value *(*entry_for)(const value *cell));
