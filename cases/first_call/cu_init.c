/* cuInit works as a process's first CUDA call, and leaves the heap sound.
 *
 * kind: contract
 * needs: cold-gpu
 * source: report of a first call that crashes under tcmalloc, driver 418.67
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    void *driver = case_open("libcuda.so.1", RTLD_NOW);
    case_record_malloc_of(driver);
    int (*cuInit)(unsigned) = case_symbol(driver, "cuInit");
    CHECK_FIRST_CALL(cuInit(0));
    case_exercise_heap();
}
