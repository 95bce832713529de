/* A cell: one value on each axis. */
#pragma once

#include "axes.h"
#include "fields.h"

/* In place of an allocator: a user's program as they run it. */
#define AS_IS "as-is"

struct cell {
    const char *id;
    const char *axis[AXIS_COUNT];
    /* The allocator's name today, in a record from when the plain names were conda-forge's builds.
     */
    const char *allocator_renamed;
};

enum kind { KIND_CONTRACT, KIND_HAZARD, KIND_CONTROL, KIND_WORKLOAD, KIND_UNKNOWN };
extern const char *const kind_names[];

bool cell_is(const struct cell *cell, enum axis axis, const char *name);
/* Whether it has nothing on that axis, as a control has no toolkit and no driver. */
bool cell_lacks(const struct cell *cell, enum axis axis);
/* Whether the axis has a value that goes without saying, and the cell has another. */
bool cell_departs(const struct cell *cell, enum axis axis);
bool cell_is_glibc(const struct cell *cell);
bool cell_is_as_is(const struct cell *cell);
/* A tool changes the process, so its cells stand in for no native one. */
bool cell_is_native(const struct cell *cell);
/* The audit replaces the heap, so its trials say nothing of the allocator. */
bool cell_is_audited(const struct cell *cell);
/* Its name on an axis as a command selects it today. */
const char *cell_name_today(const struct cell *cell, enum axis axis);

/* Takes what a case needs. One that faults the GPU gets one trial, and no control or rerun:
 * each fault raises a driver log entry. */
bool needs_gpu_fault(struct texts needs);
