/* A stream and an event for every request leak no host memory.
 *
 * kind: contract
 * needs: device
 * measures: live_bytes_per_call, rss_bytes_per_call
 */
#include "case.h"

static void serve_request(void)
{
    cudaStream_t stream;
    cudaEvent_t event;
    CHECK_CUDA(cudaStreamCreate(&stream));
    CHECK_CUDA(cudaEventCreate(&event));
    CHECK_CUDA(cudaEventRecord(event, stream));
    CHECK_CUDA(cudaEventSynchronize(event));
    CHECK_CUDA(cudaEventDestroy(event));
    CHECK_CUDA(cudaStreamDestroy(stream));
}

void case_run(void)
{
    case_use_device();
    case_measure_growth(800, serve_request);
}
