/* A jemalloc arena whose extents are pinned memory hands out blocks that work as pinned.
 *
 * kind: contract
 * needs: device
 */
#include "pinning.h"

#include <dlfcn.h>

#define POOL_BYTES (64 * MIB)
#define MALLOCX_IN(arena) ((int)((arena) + 1) << 20 | 1 << 8) /* and past the thread's cache */

static char *pool;
static size_t used;

static void *take_extent(void *hooks, void *wanted, size_t size, size_t alignment, bool *zero,
                         bool *commit, unsigned arena)
{
    (void)hooks, (void)arena;
    size_t start = used + -(uintptr_t)(pool + used) % alignment;
    if (wanted || start + size > POOL_BYTES)
        return NULL;
    used = start + size;
    *zero = *commit = true;
    return __builtin_memset(pool + start, 0, size);
}

void case_run(void)
{
    int (*mallctl)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    void *(*mallocx)(size_t, int) = dlsym(RTLD_DEFAULT, "mallocx");
    void (*dallocx)(void *, int) = dlsym(RTLD_DEFAULT, "dallocx");
    if (!mallctl || mallctl("opt.retain", &(bool){0}, &(size_t){sizeof(bool)}, NULL, 0))
        case_skip("needs jemalloc 5");

    static void *hooks[9] = {(void *)take_extent}; /* extent_hooks_t; the rest opt out */
    unsigned arena;
    case_use_device();
    CHECK_CUDA(cudaMallocHost((void **)&pool, POOL_BYTES));
    CHECK_EQUAL(mallctl("arenas.create", &arena, &(size_t){sizeof arena}, &(void *){(void *)hooks},
                        sizeof(void *)),
                0);
    for (size_t bytes = KIB; bytes <= MIB; bytes *= 32) {
        void *block = mallocx(bytes, MALLOCX_IN(arena));
        use_as_pinned(block, bytes);
        dallocx(block, MALLOCX_IN(arena));
    }
}
