/* Another process can open an allocation by its IPC handle, and its kernel's result reaches the
 * owner.
 *
 * kind: contract
 * needs: device
 */
#include "case.h"

#include <unistd.h>

enum { WORDS = 1 << 20 };

static int handles[2];

static void compute_on_shared_array(void)
{
    cudaIpcMemHandle_t handle;
    void *array;
    CHECK_EQUAL(read(handles[0], &handle, sizeof handle), sizeof handle);
    case_use_device();
    CHECK_CUDA(cudaIpcOpenMemHandle(&array, handle, cudaIpcMemLazyEnablePeerAccess));
    case_launch(case_load_kernel(), array, array, WORDS);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaIpcCloseMemHandle(array));
}

void case_run(void)
{
    CHECK_EQUAL(pipe(handles), 0);
    pid_t child = case_fork(compute_on_shared_array);

    int mode;
    CHECK_CUDA(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, case_device()));
    if (mode != cudaComputeModeDefault)
        case_skip("the GPU's compute mode allows only one process");
    cudaIpcMemHandle_t handle;
    void *array;
    case_use_device();
    CHECK_CUDA(cudaMalloc(&array, WORDS * sizeof(uint32_t)));
    case_upload(array, WORDS, 1);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaIpcGetMemHandle(&handle, array));
    CHECK_EQUAL(write(handles[1], &handle, sizeof handle), sizeof handle);
    case_wait(child);
    case_verify_device(array, WORDS, 1);
    CHECK_CUDA(cudaFree(array));
}
