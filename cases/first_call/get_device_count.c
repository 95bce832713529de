/* cudaGetDeviceCount works as a process's first CUDA call, and counts every visible GPU.
 *
 * kind: contract
 * needs: cold-gpu
 * source: report of a first call that crashes under tcmalloc, driver 418.67
 */
#include "case.h"

void case_run(void)
{
    int count = 0;
    if (CHECK_FIRST_CALL(cudaGetDeviceCount(&count)) == cudaSuccess && case_gpus() >= 0)
        CHECK_EQUAL(count, case_gpus());
    case_exercise_heap();
}
