#include "binding.h"
#include "case.h"

#include <dlfcn.h>
#include <limits.h>

void *case_open(const char *library, int flags)
{
    void *handle = dlopen(library, flags);
    if (!handle)
        case_fail("dlopen", dlerror());
    return handle;
}

void *case_symbol(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        case_fail("dlsym", name);
    return symbol;
}

void case_record_malloc_of(void *library)
{
    struct link_map *object;
    char path[PATH_MAX];
    CHECK_EQUAL(dlinfo(library, RTLD_DI_LINKMAP, &object), 0);
    if (file_serving(object, "malloc", path, sizeof path))
        case_fact("library_malloc", path);
}
