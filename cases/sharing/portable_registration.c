/* A heap block that one GPU's context registered as portable serves another GPU as pinned.
 *
 * kind: contract
 * needs: two-devices, host-register
 */
#include "case.h"

enum { WORDS = 1 << 20 };

void case_run(void)
{
    uint32_t *host = malloc(WORDS * sizeof *host);
    struct cudaPointerAttributes attributes;
    CHECK(host != NULL);
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_CUDA(cudaHostRegister(host, WORDS * sizeof *host, cudaHostRegisterPortable));
    CHECK_CUDA(cudaSetDevice(1));
    case_round_trip(case_load_kernel(), host, WORDS, 1);
    CHECK_CUDA(cudaPointerGetAttributes(&attributes, host));
    CHECK_EQUAL(attributes.type, cudaMemoryTypeHost);
    CHECK_CUDA(cudaHostUnregister(host));
    free(host);
}
