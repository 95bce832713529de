/* A context can be made within 8 GiB of address space, a limit that batch systems often set.
 *
 * CUDA promises nothing about that. smallest_limit finds what it takes.
 *
 * kind: hazard
 * needs: device
 */
#include "case.h"

#include <sys/resource.h>

void case_run(void)
{
    /* Loaded first: a library that cannot be mapped would be another failure. */
    case_driver_symbol("cuInit");
    struct rlimit limit = {8192 * MIB, 8192 * MIB};
    if (setrlimit(RLIMIT_AS, &limit))
        case_skip("the address space is limited to less than 8 GiB already");
    case_use_device();
    CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
}
