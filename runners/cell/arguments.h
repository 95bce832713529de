/* A trial's command line. */
#pragma once

#include "run.h"

value *arguments_of_trial(const struct run *run, const value *cell, int device, int64_t seed);

/* Why the cell's tool cannot be started here, or NULL. */
char *tool_obstacle(const struct run *run, const value *cell);
