/* A kernel reads one word past a small allocation. It is silent, unless memcheck watches.
 *
 * The driver rounds allocations up, so the read stays inside the mapping and cannot fault the GPU.
 *
 * kind: hazard
 * needs: device
 * source: MXNet issue 11359
 */
#include "case.h"

enum { WORDS = 254 };

void case_run(void)
{
    void *input;
    void *output;
    case_use_device();
    CHECK_CUDA(cudaMalloc(&input, WORDS * sizeof(uint32_t)));
    CHECK_CUDA(cudaMalloc(&output, (WORDS + 1) * sizeof(uint32_t)));
    case_upload(input, WORDS, 1);
    case_launch(case_load_kernel(), output, input, WORDS + 1);
    CHECK_CUDA(cudaDeviceSynchronize());
    case_verify_device(output, WORDS, 1);
}
