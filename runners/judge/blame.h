/* Whose fault a failure is, as far as its controls tell. No I/O. */
#pragma once

#include "value.h"

/* {on, because, missing}. `on` is allocator, driver, combination, platform, program or undecided;
 * `missing` names the controls that would tell more. `by_case` is from relatives.h. */
value *blame_of(const value *cell, const value *by_case);

/* Whether `passing` had enough trials to differ from `failing`. */
bool passes_beyond_luck(const value *passing, const value *failing);
