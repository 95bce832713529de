/* The part of the case library that speaks to CUDA. case.h includes it. */
#pragma once

#include <cuda.h>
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

/* The driver API. The driver is opened, not linked: that would load it before the first call. */
#define DRIVER(function) ((__typeof__(&function))case_driver_symbol(NAME_AFTER_MACROS(function)))
#define NAME_AFTER_MACROS(function) #function
#define CHECK_DRIVER(function, ...)                                                                \
    case_check_cuda((int)DRIVER(function)(__VA_ARGS__), 0, 0, #function, __FILE__, __LINE__)
void *case_driver_symbol(const char *name);

/* Opens a library of this toolkit by its stem, such as "libcublas", or skips the case. */
void *case_open_part(const char *stem);

/* Returns `code`. */
int case_check_cuda(int code, int either, int or_else, const char *call, const char *file,
                    int line);

/* Selects the trial's GPU for this thread. A case that needs a device starts with it. */
void case_use_device(void);

/* The one kernel, loaded into the current context. It writes case_scrambled() of each word. */
struct case_kernel {
    void *function;
    void *launch;
    void *module;
    void *stream; /* that it is launched on; at first the default one */
};
extern const char case_ptx[];
struct case_kernel case_load_kernel(void);
/* From another image of a kernel named `scramble`, with the parameters of case_ptx's. */
struct case_kernel case_load_image(const void *image);
void case_unload_kernel(struct case_kernel kernel);
uint32_t case_scrambled(uint32_t word);

/* Start the kernel, and do not wait for it. */
void case_launch(struct case_kernel kernel, void *to, const void *from, size_t words);
void case_launch_rows(struct case_kernel kernel, void *to, const void *from, size_t words_in_row,
                      size_t rows, size_t pitch_bytes);

/* Copies case_fill()'s data to the device, from a fresh heap block. */
void case_upload(void *device, size_t words, uint32_t salt);

/* The case is `corrupt` unless these hold what the kernel makes of case_fill()'s data. */
void case_verify_host(const uint32_t *host, size_t words, uint32_t salt);
void case_verify_device(const void *device, size_t words, uint32_t salt);

/* Uploads, runs the kernel in place and verifies. */
void case_compute(struct case_kernel kernel, void *device, size_t words, uint32_t salt);

/* The same, with `host` itself as the source and the target of asynchronous copies. */
void case_round_trip(struct case_kernel kernel, uint32_t *host, size_t words, uint32_t salt);

/* Maps fresh device memory, a multiple of case_granule() in size, at a reserved address. */
size_t case_granule(void);
void case_map_device_memory(CUdeviceptr address, size_t bytes);

/* A fresh allocation on which the kernel has run and been verified. */
void *case_used_allocation(size_t bytes);
