/* What the audit watched and found on each driver. No I/O. */
#pragma once

#include "result.h"

/* Findings of one kind, or checks that did not run for one reason. */
struct audit_note {
    const char *kind;
    const char *library;     /* of findings; "" for the cases' own programs */
    const char *known_issue; /* of findings */
    const char *why;         /* a check did not run */
    struct texts cases;
};

struct audit_notes {
    VECTOR_OF(struct audit_note);
};

struct driver_audit {
    const struct result *example; /* for its host and driver; cases with no CUDA have none */
    struct texts cases;           /* that were watched to their end */
    struct texts cases_left_out;  /* that were to be, and were not */
    struct audit_coverage sum;
    struct audit_notes findings; /* those that no issue explains come first */
    struct audit_notes not_run;
};

struct driver_audits {
    VECTOR_OF(struct driver_audit);
};

/* By host and driver. Results that others have replaced are left out. */
struct driver_audits audits_by_driver(struct arena *arena, struct results results);
/* Rounded down, so that 100 means all. */
int guarded_percent(const struct audit_coverage *coverage);
