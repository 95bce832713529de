/* cudaDeviceReset works as a process's first CUDA call, and leaves the heap sound.
 *
 * kind: contract
 * needs: cold-gpu
 * source: report of a first call that crashes under tcmalloc, driver 418.67
 */
#include "case.h"

void case_run(void)
{
    CHECK_FIRST_CALL(cudaDeviceReset());
    case_exercise_heap();
}
