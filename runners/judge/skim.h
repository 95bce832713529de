/* Sorting the members of a JSON object's text into two piles, without parsing them. No I/O. */
#pragma once

#include <stdbool.h>

/* Writes the members named in `names`, which ends with NULL, to `named` as an object's text. The
 * others go to `others`. Each needs strlen(text) + 1 bytes. False if `text` is plainly no object.
 *
 * It validates nothing else: `text` is valid if `named` is, and a valid text had the same `others`.
 */
bool skim_object(const char *text, const char *const *names, char *named, char *others);
