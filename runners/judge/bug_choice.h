/* Which cell a bug report is about. */
#pragma once

#include "value.h"

/* Lends the record of the one failing cell that `selection` leaves. Dies if it leaves none, or
 * several. */
value *bug_choice(const value *selection, const value *cells);
