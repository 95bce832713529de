/* A plugin opened with RTLD_DEEPBIND can free what libc allocated for it.
 *
 * The control for deep_bind_driver: where this fails too, the driver is not to blame.
 *
 * kind: control
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    void *plugin = case_open("libcopy_and_free.so", RTLD_NOW | RTLD_DEEPBIND);
    case_record_malloc_of(plugin);
    size_t (*copy_and_free)(const char *) = case_symbol(plugin, "copy_and_free");
    CHECK_EQUAL(copy_and_free("allocated by one, freed by another"), 34);
}
