/* Finding the cells that differ from one in just a few axes. No I/O. */
#pragma once

#include "value.h"

/* An object with a list of cells for each case. */
value *cells_by_case(const value *cells);

/* The cells that gave an answer, ran where `cell` ran, and have its axes apart from `changes`: an
 * object of axes and names, in which "*" stands for any name but the cell's own. Newest first. */
value *relatives_of(const value *by_case, const value *cell, const value *changes);

/* The same for one axis. */
value *relatives_along(const value *by_case, const value *cell, const char *axis, const char *name);

/* The trials under glibc that alternated with the cell's; or, for a failure that has none, the
 * newest cell that differs only in that. NULL if there is neither. The caller does not own it. */
const value *glibc_control_of(const value *cell, const value *by_case);

void sort_newest_first(value *cells);
