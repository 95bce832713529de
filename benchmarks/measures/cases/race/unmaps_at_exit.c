/* Its threads read a page that goes just before the exit, so a fault has microseconds to count.
 *
 * kind: control
 */
#include "case.h"

#include <pthread.h>
#include <sys/mman.h>

enum { THREADS = 8 };

static pthread_barrier_t all_busy;
static void *page;

static void read_for_ever(void)
{
    pthread_barrier_wait(&all_busy);
    for (;;)
        (void)*(volatile char *)page;
}

static void unmap(void)
{
    munmap(page, 1);
}

void case_run(void)
{
    page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    CHECK_EQUAL(atexit(unmap), 0);
    CHECK_EQUAL(pthread_barrier_init(&all_busy, NULL, THREADS + 1), 0);
    case_spawn_detached(THREADS, read_for_ever);
    pthread_barrier_wait(&all_busy);
}
