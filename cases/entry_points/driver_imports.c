/* One library serves every allocation function that the driver imports.
 *
 * Where the allocator lacks one, the next library's serves, and its blocks reach the wrong free().
 *
 * kind: contract
 * source: gperftools/gperftools 260
 */
#include "case.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void case_run(void)
{
    static const char *const functions[] = {"free",     "calloc",         "realloc",
                                            "memalign", "posix_memalign", "aligned_alloc",
                                            "valloc",   "pvalloc",        "malloc_usable_size"};
    void *driver = case_open("libcuda.so.1", RTLD_NOW);
    const char *file = case_file_serving(driver, "malloc");
    CHECK(file != NULL);
    char allocator[PATH_MAX];
    snprintf(allocator, sizeof allocator, "%s", file);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        file = case_file_serving(driver, functions[i]);
        if (file && strcmp(file, allocator) != 0)
            case_fail("another library serves", functions[i]);
    }
}
