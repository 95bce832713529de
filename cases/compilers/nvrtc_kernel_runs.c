/* A kernel that NVRTC compiles for this GPU runs, after its image has been freed.
 *
 * kind: contract
 * needs: device, nvrtc
 * control: loading/dlopen_tls_plugin
 */
#include "compilers.h"

#include <stdio.h>

static bool knows(void *nvrtc, int architecture)
{
    int known[256];
    int count = 0;
    CHECK_CALL(nvrtc, "nvrtcGetNumSupportedArchs", (int *), &count);
    CHECK(count <= 256);
    CHECK_CALL(nvrtc, "nvrtcGetSupportedArchs", (int *), known);
    while (count && known[count - 1] != architecture)
        count--;
    return count;
}

void case_run(void)
{
    int major;
    int minor;
    char option[32];
    void *device;
    void *nvrtc = open_compiler("libnvrtc");
    CHECK_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, case_device()));
    CHECK_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, case_device()));
    if (!knows(nvrtc, major * 10 + minor))
        case_skip("this NVRTC does not know the GPU's architecture");
    snprintf(option, sizeof option, "-arch=sm_%d%d", major, minor);

    case_use_device();
    CHECK_CUDA(cudaMalloc(&device, 4 * KIB));
    struct image image = compile_with_nvrtc(nvrtc, option);
    struct case_kernel kernel = case_load_image(image.bytes);
    free(image.bytes);
    case_dirty_heap(0xff);
    case_compute(kernel, device, KIB, 1);
}
