/* Using the plugin that nvcc builds from support/plugins/kernel.cu. */
#pragma once

#include "case.h"

#include <dlfcn.h>

static inline void load_launch_and_unload(const char *file, uint32_t salt)
{
    enum { WORDS = 4096 };
    void *device;
    case_use_device();
    CHECK_CUDA(cudaMalloc(&device, WORDS * sizeof(uint32_t)));
    case_upload(device, WORDS, salt);

    void *plugin = case_open(file, RTLD_NOW);
    int (*plugin_scramble)(int, void *, unsigned) = case_symbol(plugin, "plugin_scramble");
    CHECK_CUDA(plugin_scramble(case_device(), device, WORDS));
    CHECK_EQUAL(dlclose(plugin), 0);

    case_verify_device(device, WORDS, salt);
    CHECK_CUDA(cudaFree(device));
}
