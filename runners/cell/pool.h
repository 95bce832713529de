/* Runs jobs side by side, each in a supervisor of its own, within the slots of each GPU. */
#pragma once

#include "run.h"

enum { ANY_DEVICE = -1 };

struct job {
    const value *cell;
    int device;
    int64_t seed;
};

struct pool {
    const struct run *run;
    int width;
    void (*work)(const struct run *run, const struct job *job);
    /* For the progress line. The jobs may be one batch of several. */
    const char *title;
    size_t done_before;
    size_t total;
};

/* How many jobs to run at once if nobody says. */
int pool_default_width(void);

/* Starts the jobs in their order. Returns false if a supervisor died. */
bool pool_run(const struct pool *pool, const struct job *jobs, size_t count);
