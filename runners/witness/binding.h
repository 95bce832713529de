/* Which file a loaded object's calls to a function really reach. Never allocates. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* Stores the path of the file that serves `function` to `object`, which must have been bound in
 * full (-z now, RTLD_NOW). Returns false if the object does not import the function.
 *
 * This reads the slot that the loader filled. dlsym() and &malloc both name the wrong file in a
 * program that is not position-independent, and dlsym() misses non-default symbol versions. */
__attribute__((visibility("hidden"))) bool
file_serving(const struct link_map *object, const char *function, char *path, size_t size);
