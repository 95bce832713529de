/* The CUDA runtime can be loaded into a running process and used, as Python's frameworks do.
 *
 * It has thread-local storage, so loading it changes what the allocator's next access to its own
 * thread-local storage does.
 *
 * kind: contract
 * runtime: dlopen
 * control: loading/dlopen_tls_plugin
 */
#include "case.h"

#include <dlfcn.h>
#include <stdio.h>

void case_run(void)
{
    char name[32];
    snprintf(name, sizeof name, "libcudart.so.%d%s", CUDART_VERSION / 1000,
             CUDART_VERSION < 12000 ? ".0" : "");
    void *runtime = case_open(name, RTLD_NOW);
    int (*getDeviceCount)(int *) = case_symbol(runtime, "cudaGetDeviceCount");
    int count;
    CHECK_FIRST_CALL(getDeviceCount(&count));
    case_exercise_heap();
}
