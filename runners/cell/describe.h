/* What is known of a cell on this host before any trial. */
#pragma once

#include "run.h"

/* The GPU that the cell runs on, given the one that the scheduler offers. */
int device_of_cell(const value *cell, int offered);

/* The cell's record with no trial in it. It has a verdict only if the cell cannot run here. */
value *describe_cell(const struct run *run, const value *cell, int device);

void mark_skipped(value *record, const char *reason);

/* For a cell whose trials could not be run, or cannot be trusted, through no fault of its own.
 * Unlike any other skip, this leaves the run without an answer. */
void mark_not_tested(value *record, const char *why);

bool runs_alone(const value *cell);

/* Such a cell runs with no keeper. */
bool starts_cold(const value *cell);

/* Such a cell gets one trial, and no control or rerun: each fault raises a driver log entry. */
bool faults_gpu(const value *cell);
