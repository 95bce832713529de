/* One cell's record: adding up counts, and what follows from them. No I/O. */
#pragma once

#include "outcome.h"

enum { SAMPLE_LIMIT = 32 }; /* of each metric */

/* The fields that make up a cell's id, in its order. Ends with NULL. */
extern const char *const cell_axes[];

/* What a run's header says about every cell in it. Ends with NULL. */
extern const char *const host_facts[];

/* Gives the cell those of the header's host facts that it has none of its own for. */
void cell_adopt_host(value *cell, const value *header);

/* Adds the counts and evidence of `more` to `cell`. Both must have the same fingerprint. */
void cell_add(value *cell, value *more);

/* Fills a gap in its proof, which other cells may share (compact.h). */
void cell_add_proof(value *cell, const char *key, value *content);

/* Adds the samples alone. Returns whether the cell now keeps as many as it ever will. */
bool cell_add_samples(value *cell, const value *more);

/* Derives `verdict`, `reason`, `trials`, `failures` and `confirming` from `outcomes`. A cell
 * without outcomes did not run, and keeps the verdict and reason that it has. */
void cell_sum_up(value *cell);

/* Its id and fingerprint. */
char *cell_key(const value *cell);

/* Adds `cell` to the entry of `cells`, an object, that has its key. */
void cells_add(value *cells, value *cell);

/* False for NULL, and for a control that nobody selected or screened. */
bool was_screened(const value *cell);

/* Whether the cell gave an answer: it passed or failed. */
bool cell_verified(const value *cell);

/* Whether `control` shows every one of the cell's failures. */
bool cell_fails_alike(const value *cell, const value *control);

/* Whether the cell, or any trial of it, did not test what it claims. */
bool cell_has_invalid(const value *cell);

/* "pass 0/21", "crash 7/20", "skip". Failures are counted over the confirming trials where there
 * are any, because screening picks a cell for having failed and so overstates its rate. */
char *cell_rate(const value *cell);
