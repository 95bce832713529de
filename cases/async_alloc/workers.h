/* What the short-lived threads do. Like the reported program, it has per-thread default streams,
 * which must be chosen before any CUDA header. */
#pragma once

#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "case.h"

#include <unistd.h>

static inline void allocate_and_free(void)
{
    void *block = NULL;
    case_use_device();
    CHECK_CUDA(cudaMallocAsync(&block, 42, cudaStreamPerThread));
    CHECK(block != NULL);
    CHECK_CUDA(cudaFreeAsync(block, cudaStreamPerThread));
}

static inline void then_synchronise_device(void)
{
    allocate_and_free();
    CHECK_CUDA(cudaDeviceSynchronize());
}

static inline void then_synchronise_stream(void)
{
    allocate_and_free();
    CHECK_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
}

/* Detached threads, 1 to 128 of them every 42 ms. The pause is the load's rhythm; nothing relies
 * on it for order. */
static inline void run_in_bursts(void (*body)(void))
{
    size_t threads = 0;
    while (case_next_iteration()) {
        size_t burst = case_random(1, 128);
        case_spawn_detached((int)burst, body);
        threads += burst;
        usleep(42 * 1000);
    }
    case_wait_for_detached();
    case_metric("threads", (double)threads);
}
