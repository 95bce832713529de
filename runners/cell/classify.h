/* From what a process showed to its outcome. No I/O. */
#pragma once

#include "proof.h"

/* The trial's signature, as an entry for a cell's `outcomes`. */
value *classify(const struct observation *seen, const struct expectation *expected);

/* What it means, if a failure's code is one by which NVIDIA refuses a pair of versions; or NULL. */
const char *refusal_in(const value *signature);

char *signal_name(int number);
