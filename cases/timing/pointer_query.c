/* The driver tells heap pointers from device pointers. It records how fast.
 *
 * MPI and linear-algebra libraries ask this of every buffer.
 *
 * kind: contract
 * needs: device, quiet-gpu
 * measures: host_pointer_ns, device_pointer_ns
 * source: eth-cscs/cscs-reframe-tests 591
 */
#include "case.h"

static __typeof__(&cuPointerGetAttribute) get_attribute;
static void *host;
static void *device;

static bool is_on_device(void *pointer)
{
    unsigned type = 0;
    CUresult code = get_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)pointer);
    CHECK(code == CUDA_SUCCESS || code == CUDA_ERROR_INVALID_VALUE);
    return code == CUDA_SUCCESS && type == CU_MEMORYTYPE_DEVICE;
}

static void ask_of_host(void)
{
    CHECK(!is_on_device(host));
}

static void ask_of_device(void)
{
    CHECK(is_on_device(device));
}

void case_run(void)
{
    case_use_device();
    CHECK_CUDA(cudaMalloc(&device, MIB));
    CHECK((host = calloc(1, MIB)) != NULL);
    get_attribute = DRIVER(cuPointerGetAttribute);
    case_time("host_pointer_ns", 1000, ask_of_host);
    case_time("device_pointer_ns", 1000, ask_of_device);
    free(host);
}
