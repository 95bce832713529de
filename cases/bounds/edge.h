/* A read that faults the GPU. */
#pragma once

#include "case.h"

/* The input ends where its mapping does, and the addresses after it are reserved and empty.
 * Returns what the next synchronise says. */
static inline cudaError_t read_past_mapping(void)
{
    enum { WORDS = 254 };
    CUdeviceptr range;
    void *output;
    struct case_kernel kernel = case_load_kernel();
    size_t granule = case_granule();
    CHECK_DRIVER(cuMemAddressReserve, &range, 2 * granule, 0, 0, 0);
    case_map_device_memory(range, granule);
    uint32_t *input = (uint32_t *)(range + granule) - WORDS;
    CHECK_CUDA(cudaMalloc(&output, (WORDS + 1) * sizeof *input));
    case_upload(input, WORDS, 1);
    case_launch(kernel, output, input, WORDS + 1);
    return cudaDeviceSynchronize();
}
