#include "cell.h"

#include "text.h"

const char *const kind_names[] = {"contract", "hazard", "control", "workload", NULL};

bool cell_is(const struct cell *cell, enum axis axis, const char *name)
{
    return streq(cell->axis[axis], name);
}

bool cell_is_as_is(const struct cell *cell)
{
    return cell_is(cell, AXIS_ALLOCATOR, AS_IS);
}

bool cell_lacks(const struct cell *cell, enum axis axis)
{
    return cell_is(cell, axis, "none");
}

bool cell_departs(const struct cell *cell, enum axis axis)
{
    return *axis_implied(axis) && !cell_is(cell, axis, axis_implied(axis));
}

bool cell_is_glibc(const struct cell *cell)
{
    return cell_is(cell, AXIS_ALLOCATOR, "glibc");
}

bool cell_is_native(const struct cell *cell)
{
    return !cell_departs(cell, AXIS_TOOL);
}

bool cell_is_audited(const struct cell *cell)
{
    return cell_is(cell, AXIS_TOOL, "audit");
}

const char *cell_name_today(const struct cell *cell, enum axis axis)
{
    return axis == AXIS_ALLOCATOR && *cell->allocator_renamed ? cell->allocator_renamed
                                                              : cell->axis[axis];
}

bool needs_gpu_fault(struct texts needs)
{
    return texts_have(needs, "faults-gpu");
}
