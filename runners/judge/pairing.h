/* Finding, for each cell on one side of a question, its counterpart on the other. No I/O. */
#pragma once

#include "question.h"

/* A list of {from, to, differences}, in the order of their ids. Either cell may be missing.
 * `differences` names what differs apart from the axis that was asked about. `replaced` is an
 * earlier failure on the second side that `to` does not rule out. */
value *pairs_of(const struct question *question, const struct sides *sides);

/* Whether the cell passed or failed. An invalid trial is forgiven once a later run has passed. */
bool has_answer(const value *cell);

value *cell_on(const value *pair, enum side side);
