/* The part of the case library that speaks to CUDA. case.h includes it. */
#pragma once

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>

/* These take a call of the runtime API or of the driver API, whose codes agree. */
#define CHECK_CUDA(call) CHECK_CUDA_RETURNS(call, cudaSuccess, cudaSuccess)
#define CHECK_CUDA_RETURNS(call, either, or_else)                                                  \
    case_check_cuda((int)(call), (either), (or_else), #call, __FILE__, __LINE__)

/* For a call that must succeed where a GPU is visible, and say "no device" where none is. */
#define CHECK_FIRST_CALL(call)                                                                     \
    CHECK_CUDA_RETURNS(call, case_gpus() == 0 ? cudaErrorNoDevice : cudaSuccess,                   \
                       case_gpus() > 0 ? cudaSuccess : cudaErrorNoDevice)

/* Returns `code`. */
int case_check_cuda(int code, int either, int or_else, const char *call, const char *file,
                    int line);

/* Selects the trial's GPU for this thread. A case that needs a device starts with it. */
void case_use_device(void);

/* The one kernel, loaded into the current context. It writes case_scrambled() of each word. */
struct case_kernel {
    void *function;
    void *launch;
};
struct case_kernel case_load_kernel(void);
uint32_t case_scrambled(uint32_t word);

/* Start the kernel on the default stream, and do not wait for it. */
void case_launch(struct case_kernel kernel, void *to, const void *from, size_t words);
void case_launch_rows(struct case_kernel kernel, void *to, const void *from, size_t words_in_row,
                      size_t rows, size_t pitch_bytes);

/* Copies case_fill()'s data to the device, from a fresh heap block. */
void case_upload(void *device, size_t words, uint32_t salt);

/* The case is `corrupt` unless these hold what the kernel makes of case_fill()'s data. */
void case_verify_host(const uint32_t *host, size_t words, uint32_t salt);
void case_verify_device(const void *device, size_t words, uint32_t salt);

/* A fresh allocation on which the kernel has run and been verified. */
void *case_used_allocation(size_t bytes);
