/* Can I preload this build on this driver? The rule for each answer stands here. No I/O. */
#pragma once

#include "known_issue.h"

/* A "yes" takes so many trials of every case on record, those in a shared process included, and so
 * many contract cases that pass: more than the quick suite has, or a host with no GPU can run. */
enum { TRIALS_FOR_YES = 3, CASES_FOR_YES = 50 };

/* Where several hosts answer, the highest counts. */
enum support { SUPPORT_NOT_TESTED, SUPPORT_UNSUPPORTED, SUPPORT_PARTLY, SUPPORT_YES, SUPPORT_NO };
extern const char *const support_names[];
/* The same, as people read them. */
extern const char *const support_words[];
extern const char *const support_meanings[];

/* What goes wrong, and what to do about it. */
struct note {
    const char *problem;
    const char *workaround;  /* "" if none is known */
    const char *known_issue; /* "" if none explains it */
};

struct notes {
    VECTOR_OF(struct note);
};

struct support_answer {
    enum support support;
    const char *lack; /* why it is only partly tested; otherwise "" */
    /* The reasons for a "no"; otherwise where it is worse, or less tested, than glibc. */
    struct notes notes;
    struct notes general; /* what fails under any allocator */
    int64_t cases_run;
    int64_t cases_passed;
};

/* What all the records show, by which each build is measured. */
struct yardstick {
    struct known_issues issues;
    struct map cases;          /* that a "yes" needs */
    struct map glibc_verdicts; /* by case, the worst */
    struct map glibc_issues;
    struct map glibc_contracts; /* the contract cases that ran under it, with their hosts */
};

struct yardstick yardstick_of(struct arena *arena, struct results all, struct known_issues issues);
/* From the results of one build with a driver that starts. */
struct support_answer support_of(struct arena *arena, struct results results,
                                 const struct yardstick *yardstick);
/* Whether that result alone gives its build a "no". */
bool rules_build_out(const struct result *result, const struct yardstick *yardstick);
/* Adds `note` unless one with the same words is there. Returns its index. */
size_t notes_add(struct arena *arena, struct notes *notes, struct note note);
/* Whether its case is one that must work: a contract case, or somebody's program. */
bool is_promised(const struct result *result);
/* Whether it only loads the allocator beside glibc's, which says little about running under it. */
bool is_bystander(const struct result *result);
