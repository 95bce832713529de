/* Forking while other threads are inside the allocator. */
#pragma once

#include "case.h"

#include <stdatomic.h>

enum { BUSY_THREADS = 4 };

static atomic_bool finished;

static inline void allocate_many(void)
{
    void *blocks[512];
    for (size_t i = 0; i < 512; i++)
        CHECK((blocks[i] = malloc(16 + i * i)) != NULL);
    for (size_t i = 0; i < 512; i++)
        free(blocks[i]);
}

/* A lock that another thread held at the fork stays locked in the child, which then hangs. */
static inline void fork_beside(void (*until_finished)(void))
{
    case_spawn_detached(BUSY_THREADS, until_finished);
    while (case_next_iteration())
        case_wait(case_fork(allocate_many));
    finished = true;
    case_wait_for_detached();
}
