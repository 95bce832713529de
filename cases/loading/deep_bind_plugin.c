/* A plugin opened with RTLD_DEEPBIND can free what libc allocated for it.
 *
 * The control for deep_bind_driver: where this fails too, the driver is not to blame.
 *
 * kind: control
 */
#include "case.h"

#include <dlfcn.h>
#include <string.h>

void case_run(void)
{
    void *plugin = case_open("libcopy_and_free.so", RTLD_NOW | RTLD_DEEPBIND);
    case_record_malloc_of(plugin);
    size_t (*copy_and_free)(const char *) = case_symbol(plugin, "copy_and_free");
    CHECK_EQUAL(copy_and_free("allocated by one, freed by another"), 34);

    /* Too long for glibc's per-thread cache, which takes a block without looking around it. */
    static char text[8 * KIB];
    memset(text, 'x', sizeof text - 1);
    CHECK_EQUAL(copy_and_free(text), sizeof text - 1);
    case_exercise_heap();
}
