/* Every visible GPU in turn can be initialised, run a kernel and be reset.
 *
 * kind: contract
 * needs: device, every-device, quiet-gpu
 * source: report of a first call that crashes under tcmalloc, driver 418.67
 */
#include "case.h"

void case_run(void)
{
    int count = 0;
    CHECK_CUDA(cudaGetDeviceCount(&count));
    CHECK(count > 0);
    for (int device = 0; device < count; device++) {
        CHECK_CUDA(cudaSetDevice(device));
        CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
        CHECK_CUDA(cudaDeviceReset());
        case_exercise_heap();
    }
    case_metric("devices", count);
}
