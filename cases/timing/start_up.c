/* A process gets from its first call to a working context. It records what that takes.
 *
 * kind: contract
 * needs: device, quiet-gpu
 * measures: first_call_ms, context_ms, peak_rss_kib, address_space_kib
 */
#include "case.h"

void case_run(void)
{
    int count;
    double start = case_seconds();
    CHECK_CUDA(cudaGetDeviceCount(&count));
    double initialised = case_seconds();
    case_use_device();
    CHECK_CUDA(cudaFree(NULL));
    case_metric("context_ms", (case_seconds() - initialised) * 1e3);
    case_metric("first_call_ms", (initialised - start) * 1e3);
    CHECK_CUDA(cudaFree(case_used_allocation(KIB)));
}
