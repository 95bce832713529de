/* Several threads can make the process's first CUDA call at the same moment.
 *
 * kind: contract
 * needs: cold-gpu
 */
#include "case.h"

#include <pthread.h>

enum { THREADS = 8 };

static pthread_barrier_t start;

static void count_devices(void)
{
    int count = 0;
    pthread_barrier_wait(&start);
    if (CHECK_FIRST_CALL(cudaGetDeviceCount(&count)) == cudaSuccess)
        CHECK(count > 0);
}

void case_run(void)
{
    CHECK_EQUAL(pthread_barrier_init(&start, NULL, THREADS), 0);
    case_spawn_and_join(THREADS, count_devices);
    case_exercise_heap();
}
