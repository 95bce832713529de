/* Allocate, copy, run the kernel, free, repeat. Results stay on the device for a random time, so
 * they are verified and freed out of order. */
#pragma once

#include "case.h"

enum { LIVE_RESULTS = 8 };

struct result {
    void *device;
    size_t words;
    uint32_t salt;
};

/* From 4 bytes to 16 MiB, with every order of magnitude as likely as the next. */
static inline size_t varying_words(void)
{
    return case_random(1, (size_t)1 << case_random(0, 22));
}

/* For the record only: other processes move it too. free_memory_returns is the check. */
static inline void record_free_memory(const char *metric)
{
    size_t free_bytes;
    size_t total_bytes;
    CHECK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    case_metric(metric, (double)(free_bytes >> 20));
}

static inline void verify_and_free(const struct result *result)
{
    if (!result->device)
        return;
    case_verify_device(result->device, result->words, result->salt);
    CHECK_CUDA(cudaFree(result->device));
}

static inline void churn(size_t (*next_words)(void), bool synchronise_before_free)
{
    struct result results[LIVE_RESULTS] = {0};
    case_use_device();
    struct case_kernel kernel = case_load_kernel();
    record_free_memory("free_mib_before");
    while (case_next_iteration()) {
        struct result *result = &results[case_random(0, LIVE_RESULTS - 1)];
        verify_and_free(result);
        result->words = next_words();
        result->salt = (uint32_t)case_random(0, UINT32_MAX);

        void *input;
        CHECK_CUDA(cudaMalloc(&input, result->words * sizeof(uint32_t)));
        CHECK_CUDA(cudaMalloc(&result->device, result->words * sizeof(uint32_t)));
        case_upload(input, result->words, result->salt);
        case_launch(kernel, result->device, input, result->words);
        if (synchronise_before_free)
            CHECK_CUDA(cudaDeviceSynchronize());
        CHECK_CUDA(cudaFree(input));
    }
    for (int i = 0; i < LIVE_RESULTS; i++)
        verify_and_free(&results[i]);
    record_free_memory("free_mib_after");
}
