/* Once arrays of changing sizes are freed, the device has as much free memory as before.
 *
 * Other processes move that figure too, but both ways. A leak loses memory in nearly every round.
 *
 * kind: contract
 * needs: device, quiet-gpu
 * source: reports of launch failures after allocation churn, CUDA 1.x and 2.0
 */
#include "case.h"

enum { ROUNDS = 40, ARRAYS = 4 };

static size_t free_memory(void)
{
    size_t free_bytes;
    size_t total_bytes;
    CHECK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
}

static void allocate_and_free_out_of_order(void)
{
    void *arrays[ARRAYS];
    /* Larger than the 2 MiB in which the driver hands out memory, so that one lost array shows. */
    for (int i = 0; i < ARRAYS; i++)
        CHECK_CUDA(cudaMalloc(&arrays[i], case_random(3 * MIB, 6 * MIB)));
    size_t first = case_random(0, ARRAYS - 1);
    for (size_t i = 0; i < ARRAYS; i++)
        CHECK_CUDA(cudaFree(arrays[(first + i) % ARRAYS]));
}

void case_run(void)
{
    int losing_rounds = 0;
    case_use_device();
    for (int round = 0; round < ROUNDS; round++) {
        size_t before = free_memory();
        allocate_and_free_out_of_order();
        losing_rounds += free_memory() < before;
    }
    case_metric("losing_rounds", losing_rounds);
    if (losing_rounds >= ROUNDS * 9 / 10)
        case_fail("leak", "free device memory falls with every round");
}
