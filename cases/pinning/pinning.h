/* What the cases do with host memory of each origin. */
#pragma once

#include "case.h"

/* Copies through it, then has the kernel work on it in place, across the bus. */
static inline void register_and_use(void *start, size_t bytes)
{
    size_t words = bytes / sizeof(uint32_t);
    case_use_device();
    struct case_kernel kernel = case_load_kernel();
    CHECK_CUDA(cudaHostRegister(start, bytes, cudaHostRegisterMapped));
    case_round_trip(kernel, start, words, 1);

    void *mapped;
    CHECK_CUDA(cudaHostGetDevicePointer(&mapped, start, 0));
    case_fill(start, words, 2);
    case_launch(kernel, mapped, mapped, words);
    CHECK_CUDA(cudaDeviceSynchronize());
    case_verify_host(start, words, 2);
    CHECK_CUDA(cudaHostUnregister(start));
}

static inline void *heap_block(size_t bytes)
{
    void *block = malloc(bytes);
    CHECK(block != NULL);
    return block;
}

/* An arena's memory must be known to CUDA as pinned, and work. */
static inline void use_as_pinned(void *block, size_t bytes)
{
    struct cudaPointerAttributes attributes;
    CHECK(block != NULL);
    CHECK_CUDA(cudaPointerGetAttributes(&attributes, block));
    CHECK_EQUAL(attributes.type, cudaMemoryTypeHost);
    case_round_trip(case_load_kernel(), block, bytes / sizeof(uint32_t), 3);
}
