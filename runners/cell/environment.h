/* The environment of a trial: nothing of the caller's, apart from which GPUs it may use. */
#pragma once

#include "run.h"

#define VISIBLE_DEVICES "CUDA_VISIBLE_DEVICES"

/* The fixed variables, the inherited ones, then `settings`. */
value *environment_with(const value *settings);

/* All of it for a cell, with the loader's variables. */
value *environment_of_cell(const struct run *run, const value *cell);

/* The files that a trial preloads, in order, as the plan names them. */
value *preloads_of_cell(const value *cell);
