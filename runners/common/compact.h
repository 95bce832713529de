/* Shrinks values that are kept by the ten thousand, by sharing what they have in common. */
#pragma once

#include "value.h"

/* An object that takes less room than a new_object() while it has about so many fields. */
value *object_for(int fields);

/* A copy that shares its texts, its numbers and a cell's fixed parts with others from the same
 * `pool`, an object. Nothing changes those in place. The copy may outlive the pool. */
value *compacted(value *original, value *pool);

/* The same, of just the fields in `keys`, which ends with NULL. */
value *compacted_fields(const value *original, const char *const *keys, value *pool);
