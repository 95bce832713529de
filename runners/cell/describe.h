/* What is known of a cell on this host before any trial. */
#pragma once

#include "run.h"

/* The GPU that the cell runs on, given the one that the scheduler offers. */
int device_of_cell(const value *cell, int offered);

/* The cell's record with no trial in it. It has a verdict only if the cell cannot run here. */
value *describe_cell(const struct run *run, const value *cell, int device);
