/* Between fork and exec: what a child must not inherit from whoever started the run. */
#pragma once

#include "value.h"

/* Replaces the whole environment. */
void child_set_environment(const value *environment);

/* Gives it a session of its own, no input, these outputs, and no other descriptor but `keep`. */
void child_detach(int output, int errors, int keep);
