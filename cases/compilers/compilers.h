/* NVRTC, and comparing what a compiler makes. */
#pragma once

#include "case.h"

#include <string.h>

struct image {
    char *bytes;
    size_t size;
};

static inline struct image new_image(size_t size)
{
    struct image image = {malloc(size), size};
    CHECK(size > 0 && image.bytes != NULL);
    return image;
}

static inline void expect_same(struct image first, struct image second)
{
    if (first.size != second.size || memcmp(first.bytes, second.bytes, first.size) != 0)
        case_corrupt("the same source gave different code");
}

/* Whatever a compiler reads without having written it differs between the two. */
static inline void compile_on_dirty_heaps(struct image (*compile)(void))
{
    case_dirty_heap(0x00);
    struct image first = compile();
    case_dirty_heap(0xff);
    struct image second = compile();
    expect_same(first, second);
    free(first.bytes);
    free(second.bytes);
}

/* A program asks for its GPUs before it compiles for them. The compilers themselves need none. */
static inline void *open_compiler(const char *stem)
{
    int count;
    CHECK_FIRST_CALL(cudaGetDeviceCount(&count));
    return case_open_part(stem);
}

/* To PTX or to a cubin, by the architecture's name: compute_80 or sm_80. */
static inline struct image compile_with_nvrtc(void *nvrtc, const char *architecture_option)
{
    static const char source[] =
        "extern \"C\" __global__ void scramble(unsigned *to, unsigned *from, unsigned total,\n"
        "                                      unsigned, unsigned) {\n"
        "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (i < total) to[i] = from[i] * 3 + 1;\n"
        "}\n";
    bool to_ptx = strstr(architecture_option, "compute_");
    int (*get_size)(void *, size_t *) =
        case_symbol(nvrtc, to_ptx ? "nvrtcGetPTXSize" : "nvrtcGetCUBINSize");
    int (*get_code)(void *, char *) = case_symbol(nvrtc, to_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN");
    void *program;
    size_t size = 0;
    CHECK_CALL(nvrtc, "nvrtcCreateProgram",
               (void **, const char *, const char *, int, void *, void *), &program, source,
               "scramble.cu", 0, NULL, NULL);
    CHECK_CALL(nvrtc, "nvrtcCompileProgram", (void *, int, const char **), program, 1,
               &architecture_option);
    CHECK_EQUAL(get_size(program, &size), 0);
    struct image image = new_image(size);
    CHECK_EQUAL(get_code(program, image.bytes), 0);
    CHECK_CALL(nvrtc, "nvrtcDestroyProgram", (void **), &program);
    return image;
}
