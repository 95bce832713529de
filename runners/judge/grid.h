/* Laying cells out: one grid for each host and driver, cases down and allocators across. No I/O. */
#pragma once

#include "value.h"

/* A list of {host, title, setting, note, columns, rows}. A column is {label, allocator}; a row is
 * {label, case, is_variant, cells}, with its cells by column label. Rows in which every cell was
 * skipped are left out. */
value *grids_of(const value *cells);

char *host_label(const value *cell);

/* "tcmalloc (gperftools 2.18.1)" */
char *allocator_label(const value *cell);

/* The cell's axes in a few words. */
char *cell_label(const value *cell);

/* The values of `object` as a list, by their `order`. */
value *sorted_values(const value *object);
