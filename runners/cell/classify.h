/* From what a process showed to its outcome. No I/O. */
#pragma once

#include "observation.h"

/* The files that the plan says a trial must use, with links resolved. */
struct expectation {
    const char *malloc_file;     /* NULL: the host's glibc */
    const char *libcuda;         /* NULL: a control, which must load no driver */
    const char *libcudart;       /* NULL: none, or linked statically */
    const char *other_allocator; /* that is loaded and does not serve; or NULL */
    const char *tool;            /* of compute-sanitizer; or NULL */
};

/* The trial's signature, as an entry for a cell's `outcomes`. */
value *classify(const struct observation *seen, const struct expectation *expected);

/* Which files served the trial. */
value *proof_of(const struct observation *seen);

/* What it means, if a failure's code is one by which NVIDIA refuses a pair of versions; or NULL. */
const char *refusal_in(const value *signature);

/* "580.178.04" for ".../libcuda.so.580.178.04"; "" if the name holds no driver version. */
const char *driver_version_of(const char *path);

char *signal_name(int number);
