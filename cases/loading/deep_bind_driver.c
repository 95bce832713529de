/* The driver can be opened with RTLD_DEEPBIND and initialised.
 *
 * Deep binding sends the driver's free() to glibc, whatever serves malloc to everyone else.
 *
 * kind: hazard
 * control: loading/deep_bind_plugin
 * source: gperftools/gperftools 1148
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    void *driver = case_open("libcuda.so.1", RTLD_NOW | RTLD_DEEPBIND);
    case_record_malloc_of(driver);
    int (*cuInit)(unsigned) = case_symbol(driver, "cuInit");
    CHECK_FIRST_CALL(cuInit(0));
}
