/* What this host has: the facts in a record's header. */
#pragma once

#include "run.h"

/* Adds the host's facts, its GPUs and their state, and what each planned driver resolves to. */
void survey_host(const struct run *run, value *header, const char *spare_folder);

/* The GPUs that a cell can see: its environment may hide some. */
value *gpus_of_cell(const struct run *run, const value *cell);
