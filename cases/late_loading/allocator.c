/* The allocator can be loaded into a running process, as it is when only a plugin links it.
 *
 * Most builds keep their thread-local storage in the static block, which has little room to spare.
 *
 * kind: control
 * allocator: dlopen
 * source: triton-inference-server/hugectr_backend 23
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    void *allocator = case_open(case_allocator(), RTLD_NOW);
    CHECK(case_symbol(allocator, "malloc") != NULL);
    case_exercise_heap();
}
