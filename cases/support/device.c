/* The kernel is PTX, which the driver compiles, so that building a case needs no nvcc. Its old
 * .version and .target are what every driver and GPU of the matrix accepts. */
#include "case.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

enum { BLOCK_SIZE = 256 };

static const char ptx[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry scramble(.param .u64 to, .param .u64 from,\n"
                          "    .param .u32 total, .param .u32 width, .param .u32 pitch)\n"
                          "{\n"
                          "    .reg .pred beyond;\n"
                          "    .reg .u32 index, a, b, row, column, word;\n"
                          "    .reg .u64 offset, address;\n"
                          "    mov.u32 a, %ctaid.x;\n"
                          "    mov.u32 b, %ntid.x;\n"
                          "    mov.u32 index, %tid.x;\n"
                          "    mad.lo.u32 index, a, b, index;\n"
                          "    ld.param.u32 a, [total];\n"
                          "    setp.ge.u32 beyond, index, a;\n"
                          "    @beyond ret;\n"
                          "    ld.param.u32 a, [width];\n"
                          "    div.u32 row, index, a;\n"
                          "    rem.u32 column, index, a;\n"
                          "    ld.param.u32 b, [pitch];\n"
                          "    mul.wide.u32 offset, row, b;\n"
                          "    mad.wide.u32 offset, column, 4, offset;\n"
                          "    ld.param.u64 address, [from];\n"
                          "    add.u64 address, address, offset;\n"
                          "    ld.u32 word, [address];\n"
                          "    mad.lo.u32 word, word, 3, 1;\n"
                          "    ld.param.u64 address, [to];\n"
                          "    add.u64 address, address, offset;\n"
                          "    st.u32 [address], word;\n"
                          "    ret;\n"
                          "}\n";

uint32_t case_scrambled(uint32_t word)
{
    return word * 3 + 1;
}

void case_use_device(void)
{
    CHECK_CUDA(cudaSetDevice(case_device()));
}

struct case_kernel case_load_kernel(void)
{
    /* Before CUDA 12, selecting a device does not yet make its context. */
    CHECK_CUDA(cudaFree(NULL));
    /* The driver that the runtime has loaded: linking it would load it before the first call. */
    void *driver = case_open("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*cuModuleLoadData)(void **, const void *) = case_symbol(driver, "cuModuleLoadData");
    int (*cuModuleGetFunction)(void **, void *, const char *) =
        case_symbol(driver, "cuModuleGetFunction");

    void *module;
    struct case_kernel kernel = {.launch = case_symbol(driver, "cuLaunchKernel")};
    CHECK_CUDA(cuModuleLoadData(&module, ptx));
    CHECK_CUDA(cuModuleGetFunction(&kernel.function, module, "scramble"));
    dlclose(driver);
    return kernel;
}

void case_launch_rows(struct case_kernel kernel, void *to, const void *from, size_t words_in_row,
                      size_t rows, size_t pitch_bytes)
{
    int (*cuLaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void *, void **, void **) = kernel.launch;
    uint32_t total = (uint32_t)(words_in_row * rows);
    uint32_t width = (uint32_t)words_in_row;
    uint32_t pitch = (uint32_t)pitch_bytes;
    void *parameters[] = {(void *)&to, (void *)&from, &total, &width, &pitch};
    CHECK_CUDA(cuLaunchKernel(kernel.function, (total + BLOCK_SIZE - 1) / BLOCK_SIZE, 1, 1,
                              BLOCK_SIZE, 1, 1, 0, NULL, parameters, NULL));
}

void case_launch(struct case_kernel kernel, void *to, const void *from, size_t words)
{
    case_launch_rows(kernel, to, from, words, 1, 0);
}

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

void *case_used_allocation(size_t bytes)
{
    size_t words = bytes / sizeof(uint32_t);
    uint32_t salt = (uint32_t)case_random(0, UINT32_MAX);
    void *block;
    CHECK_CUDA(cudaMalloc(&block, bytes));
    case_upload(block, words, salt);
    case_launch(case_load_kernel(), block, block, words);
    case_verify_device(block, words, salt);
    return block;
}
