/* The upgrade verdict. No I/O. */
#pragma once

#include "commands.h"
#include "question.h"

struct findings {
    const value *cells;    /* merged (merge.h) */
    const value *issues;   /* they give the workarounds, and decide nothing */
    const value *problems; /* with the records */
    const value *headers;  /* of their runs */
};

/* The object that `check --json` prints. With no launcher it has no commands, and its cells are
 * the pairs of pairing.h. */
value *check(const struct question *question, const struct findings *findings,
             const struct launcher *launcher);

/* From each driver on record to the next: {from, to, user_mode_only, counts, cells}. It counts the
 * cells that ran alike on both, and lists those that are new, worse, suspect or fixed. */
value *neighbour_changes(const struct findings *findings);

/* Hands over the verdicts between any two of the newest drivers on record, one at a time. */
void pairwise_checks(const struct findings *findings,
                     void (*take)(void *context, const value *verdict), void *context);
