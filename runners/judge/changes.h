/* Whether a run is worth publishing beside those that are. No I/O. */
#pragma once

#include "value.h"

/* Why it is: a cell has a new fingerprint or outcome, or was last published a month before this
 * run. NULL if it is not. `published` are runs, newest first. */
char *reason_to_publish(const value *run, const value *published);
