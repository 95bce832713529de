/* A child can allocate although other threads were allocating when it was forked.
 *
 * The control for busy_cuda_threads. POSIX does not promise it, but glibc does, and Python's
 * multiprocessing relies on it.
 *
 * kind: control
 * timed: yes
 * source: gperftools/gperftools 1570
 */
#include "busy.h"

static void keep_allocating(void)
{
    while (!finished)
        allocate_many();
}

void case_run(void)
{
    fork_beside(keep_allocating);
}
