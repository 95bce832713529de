/* Heap buffers of changing sizes that feed the device leak nothing; RSS shows what the allocator
 * keeps.
 *
 * kind: contract
 * needs: device
 * measures: live_bytes_per_call, rss_bytes_per_call, peak_rss_kib
 * source: triton-inference-server/server 6781
 */
#include "case.h"

#define MOST_WORDS (2 * MIB)

static void *device;

static void stage_batch(void)
{
    case_upload(device, case_random(1, MOST_WORDS >> case_random(0, 8)), 1);
}

void case_run(void)
{
    case_use_device();
    CHECK_CUDA(cudaMalloc(&device, MOST_WORDS * sizeof(uint32_t)));
    case_measure_growth(240, stage_batch);
}
