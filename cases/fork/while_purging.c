/* A process with a context can fork just after large frees, which a background thread may be
 * purging.
 *
 * kind: hazard
 * needs: device
 * timed: yes
 */
#include "case.h"

#define BYTES (32 * MIB)

void case_run(void)
{
    case_use_device();
    struct case_kernel kernel = case_load_kernel();
    for (uint32_t salt = 0; case_next_iteration(); salt++) {
        uint32_t *staging = malloc(BYTES);
        CHECK(staging != NULL);
        case_round_trip(kernel, staging, BYTES / sizeof *staging, salt);
        free(staging);
        case_wait(case_fork(case_exercise_heap));
    }
}
