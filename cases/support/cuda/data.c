/* Data for the kernel, and the check of its result. */
#include "case.h"

#include <stdio.h>
#include <unistd.h>

void case_upload(void *device, size_t words, uint32_t salt)
{
    uint32_t *host = malloc(words * sizeof *host);
    CHECK(host != NULL);
    case_fill(host, words, salt);
    CHECK_CUDA(cudaMemcpy(device, host, words * sizeof *host, cudaMemcpyHostToDevice));
    free(host);
}

void case_verify_host(const uint32_t *host, size_t words, uint32_t salt)
{
    for (size_t i = 0; i < words; i++) {
        uint32_t expected = case_scrambled(case_word(i, salt));
        if (host[i] != expected) {
            dprintf(STDERR_FILENO, "word %zu of %zu is %08x, not %08x\n", i, words, host[i],
                    expected);
            case_corrupt("the kernel's result is wrong");
        }
    }
}

void case_verify_device(const void *device, size_t words, uint32_t salt)
{
    uint32_t *host = malloc(words * sizeof *host);
    CHECK(host != NULL);
    CHECK_CUDA(cudaMemcpy(host, device, words * sizeof *host, cudaMemcpyDeviceToHost));
    case_verify_host(host, words, salt);
    free(host);
}

void case_compute(struct case_kernel kernel, void *device, size_t words, uint32_t salt)
{
    case_upload(device, words, salt);
    case_launch(kernel, device, device, words);
    case_verify_device(device, words, salt);
}

void case_round_trip(struct case_kernel kernel, uint32_t *host, size_t words, uint32_t salt)
{
    void *device;
    size_t bytes = words * sizeof *host;
    case_fill(host, words, salt);
    CHECK_CUDA(cudaMalloc(&device, bytes));
    CHECK_CUDA(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, kernel.stream));
    case_launch(kernel, device, device, words);
    CHECK_CUDA(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, kernel.stream));
    CHECK_CUDA(cudaStreamSynchronize(kernel.stream));
    case_verify_host(host, words, salt);
    CHECK_CUDA(cudaFree(device));
}

void *case_used_allocation(size_t bytes)
{
    size_t words = bytes / sizeof(uint32_t);
    uint32_t salt = (uint32_t)case_random(0, UINT32_MAX);
    void *block;
    CHECK_CUDA(cudaMalloc(&block, bytes));
    case_compute(case_load_kernel(), block, words, salt);
    return block;
}
