/* A process can return from main() right after it has stopped and joined its busy CUDA threads.
 *
 * The right way to do what busy_threads does, under the same conditions.
 *
 * kind: contract
 * needs: device, cold-gpu
 */
#include "case.h"

static void allocate_for_a_while(void)
{
    case_use_device();
    for (int i = 0; i < 20; i++) {
        void *block;
        CHECK_CUDA(cudaMalloc(&block, MIB));
        CHECK_CUDA(cudaFree(block));
    }
}

void case_run(void)
{
    case_spawn_and_join(8, allocate_for_a_while);
}
