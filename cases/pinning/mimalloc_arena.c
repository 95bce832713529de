/* A mimalloc arena placed on pinned memory hands out blocks that work as pinned, also after a
 * purge.
 *
 * kind: contract
 * needs: device
 * source: microsoft/mimalloc 980
 */
#include "pinning.h"

#include <dlfcn.h>

#define POOL_BYTES (192 * MIB) /* an arena starts at a multiple of up to 64 MiB */

void case_run(void)
{
    bool (*manage)(void *, size_t, bool, bool, bool, int, bool, void **) =
        dlsym(RTLD_DEFAULT, "mi_manage_os_memory_ex");
    if (!manage)
        case_skip("needs mimalloc");
    void *(*heap_in)(void *) = case_symbol(RTLD_DEFAULT, "mi_heap_new_in_arena");
    void *(*heap_malloc)(void *, size_t) = case_symbol(RTLD_DEFAULT, "mi_heap_malloc");
    void (*mi_free)(void *) = case_symbol(RTLD_DEFAULT, "mi_free");
    void (*heap_collect)(void *, bool) = case_symbol(RTLD_DEFAULT, "mi_heap_collect");

    char *pool;
    void *arena = NULL; /* an int before mimalloc 3 */
    case_use_device();
    CHECK_CUDA(cudaMallocHost((void **)&pool, POOL_BYTES));
    pool += -(uintptr_t)pool % (64 * MIB);
    /* Committed, pinned, not zeroed, on any node, and for this heap alone. */
    CHECK(manage(pool, POOL_BYTES - 64 * MIB, true, true, false, -1, true, &arena));
    void *heap = heap_in(arena);
    CHECK(heap != NULL);
    for (int round = 0; round < 3; round++) {
        void *block = heap_malloc(heap, MIB);
        use_as_pinned(block, MIB);
        mi_free(block);
        heap_collect(heap, true);
    }
}
