/* Narrowing a list of cells by selectors. */
#pragma once

#include "value.h"

/* The cells that match `selection`, which holds a list of globs for each axis that it narrows.
 * Dies if a glob matches no cell at all, since a misspelt name must not pass for a result. */
value *selection_apply(const value *selection, const value *cells);
