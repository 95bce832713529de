/* The calls that a program makes for every operation work in a tight loop. It records how fast.
 *
 * kind: contract
 * needs: device, memory-pools, quiet-gpu
 * measures: launch_ns, event_ns, pool_allocation_ns
 */
#include "case.h"

static struct case_kernel kernel;
static uint32_t *words;

static void launch(void)
{
    case_launch(kernel, words + 1, words, 1);
}

static void create_and_destroy_event(void)
{
    cudaEvent_t event;
    CHECK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK_CUDA(cudaEventDestroy(event));
}

static void allocate_and_free(void)
{
    void *block;
    CHECK_CUDA(cudaMallocAsync(&block, KIB, NULL));
    CHECK_CUDA(cudaFreeAsync(block, NULL));
}

void case_run(void)
{
    case_use_device();
    kernel = case_load_kernel();
    CHECK_CUDA(cudaMalloc((void **)&words, 2 * sizeof *words));
    case_upload(words, 2, 1);
    case_time("launch_ns", 200, launch);
    case_verify_device(words + 1, 1, 1);
    case_time("event_ns", 500, create_and_destroy_event);
    case_time("pool_allocation_ns", 500, allocate_and_free);
    CHECK_CUDA(cudaDeviceSynchronize());
}
