/* The processes of a user's program, as the follower reports them. */
#pragma once

#include "value.h"

struct followed {
    value *by_pid;     /* the latest {program, malloc} of each */
    value *on_driver;  /* those that loaded the driver, with `libcuda` too */
    value *unfollowed; /* {cause, program} */
    value *loaded;     /* lent: all of CUDA's libraries */
};

void followed_init(struct followed *followed, value *loaded);
void followed_release(struct followed *followed);

/* Takes in the fields of a line of protocol.h. False if it is none of the follower's. */
bool followed_add_report(struct followed *followed, const char *kind, char *fields);

/* Looks at the processes that are still there, before the supervisor ends them. */
void followed_add_survivors(struct followed *followed);

/* A list of {program, malloc, libcuda, count}: first those that loaded the driver. */
value *followed_processes(const struct followed *followed);
