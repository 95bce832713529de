/* A plugin with thread-local storage can be loaded into a running process and used.
 *
 * The control for dlopen_runtime: where this fails too, CUDA is not to blame.
 *
 * kind: control
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    void *plugin = case_open("libcount_calls.so", RTLD_NOW);
    int (*count_calls)(void) = case_symbol(plugin, "count_calls");
    CHECK_EQUAL(count_calls(), 1);
    case_exercise_heap();
    CHECK_EQUAL(count_calls(), 2);
}
