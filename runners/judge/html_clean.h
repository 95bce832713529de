/* Makes values fit for a page that is passed around. No I/O. */
#pragma once

#include "value.h"

/* A copy with no local path, no number that JSON cannot spell, and no field that is null, false or
 * empty. */
value *cleaned(value *original);

/* Such a copy of the named fields; `keys` ends with NULL. */
value *cleaned_fields(const value *object, const char *const *keys);

/* A replay command as it is typed in a checkout, with no local path. */
char *cleaned_command(const char *command);

/* For a message that may start with a file's path and a colon. */
char *cleaned_problem(const char *problem);
