/* cudaMemGetInfo works as a process's first CUDA call, and leaves the heap sound.
 *
 * kind: contract
 * needs: cold-gpu
 * source: report of a first call that crashes under tcmalloc, driver 418.67
 */
#include "case.h"

void case_run(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (CHECK_FIRST_CALL(cudaMemGetInfo(&free_bytes, &total_bytes)) == cudaSuccess)
        CHECK(free_bytes > 0 && free_bytes <= total_bytes);
    case_exercise_heap();
}
