/* A kernel that reads one word past the end of a mapping gets error 700, not its neighbour's data.
 *
 * The read of read_inside_pool, for an input that happens to lie last.
 *
 * kind: hazard
 * needs: device, virtual-memory, faults-gpu
 * source: MXNet issue 11359
 */
#include "edge.h"

void case_run(void)
{
    case_use_device();
    CHECK_CUDA_RETURNS(read_past_mapping(), cudaErrorIllegalAddress, cudaErrorIllegalAddress);
}
