/* The kernel is PTX, which the driver compiles, so that building a case needs no nvcc. Its old
 * .version and .target are what every driver and GPU of the matrix accepts. */
#include "case.h"

enum { BLOCK_SIZE = 256 };

const char case_ptx[] = ".version 6.0\n"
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

struct case_kernel case_load_image(const void *image)
{
    struct case_kernel kernel = {.launch = case_driver_symbol("cuLaunchKernel")};
    CHECK_DRIVER(cuModuleLoadData, (CUmodule *)&kernel.module, image);
    CHECK_DRIVER(cuModuleGetFunction, (CUfunction *)&kernel.function, kernel.module, "scramble");
    return kernel;
}

struct case_kernel case_load_kernel(void)
{
    /* Before CUDA 12, selecting a device does not yet make its context. */
    CHECK_CUDA(cudaFree(NULL));
    return case_load_image(case_ptx);
}

void case_unload_kernel(struct case_kernel kernel)
{
    CHECK_DRIVER(cuModuleUnload, kernel.module);
}

void case_launch_rows(struct case_kernel kernel, void *to, const void *from, size_t words_in_row,
                      size_t rows, size_t pitch_bytes)
{
    __typeof__(&cuLaunchKernel) launch = kernel.launch;
    uint32_t total = (uint32_t)(words_in_row * rows);
    uint32_t width = (uint32_t)words_in_row;
    uint32_t pitch = (uint32_t)pitch_bytes;
    void *parameters[] = {(void *)&to, (void *)&from, &total, &width, &pitch};
    CUresult code = launch(kernel.function, (total + BLOCK_SIZE - 1) / BLOCK_SIZE, 1, 1, BLOCK_SIZE,
                           1, 1, 0, kernel.stream, parameters, NULL);
    case_check_cuda((int)code, 0, 0, "cuLaunchKernel", __FILE__, __LINE__);
}

void case_launch(struct case_kernel kernel, void *to, const void *from, size_t words)
{
    case_launch_rows(kernel, to, from, words, 1, 0);
}
