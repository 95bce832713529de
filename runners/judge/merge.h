/* From runs to one list of cells, each with what the table says about it. No I/O. */
#pragma once

#include "value.h"

/* Adds up the cells that have the same id and fingerprint, and marks their known issues. */
value *merge_runs(const value *runs, const value *issues);
