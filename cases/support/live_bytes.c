#include "live_bytes.h"

#include "case.h"

#include <dlfcn.h>
#include <malloc.h>

enum { PROOF_BLOCKS = 2048, PROOF_BLOCK_BYTES = 1000, CACHE_DEPTH = 32, CACHE_LARGEST = 1032 };
enum { HISTOGRAM_BINS = 64 }; /* gperftools' kMallocHistogramSize */

/* glibc counts a thread's cache as in use. Left alone that drifts as a leak would. After this, it
 * holds the same at every reading. */
static void fill_caches(void)
{
    void *blocks[CACHE_DEPTH];
    for (size_t bytes = 24; bytes <= CACHE_LARGEST; bytes += 16) {
        for (int i = 0; i < CACHE_DEPTH; i++)
            blocks[i] = malloc(bytes);
        for (int i = 0; i < CACHE_DEPTH; i++)
            free(blocks[i]);
    }
}

/* tcmalloc_debug's own sum of the live blocks. Its allocated bytes also hold its quarantine and
 * its table of every address that it has given out, which creeps up with no leak. */
static double from_tcmalloc_debug(void)
{
    int (*sum)(int *, size_t *, int *) = dlsym(RTLD_DEFAULT, "MallocExtension_MallocMemoryStats");
    int blocks;
    size_t bytes = 0;
    int histogram[HISTOGRAM_BINS];
    return sum && sum(&blocks, &bytes, histogram) ? (double)bytes : 0;
}

static double from_tcmalloc(void)
{
    int (*property)(const char *, size_t *) =
        dlsym(RTLD_DEFAULT, "MallocExtension_GetNumericProperty");
    size_t bytes = 0;
    return property && property("generic.current_allocated_bytes", &bytes) ? (double)bytes : 0;
}

static double from_jemalloc(void)
{
    int (*mallctl)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    size_t bytes = 0;
    if (mallctl) {
        mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
        mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t));
        mallctl("stats.allocated", &bytes, &(size_t){sizeof bytes}, NULL, 0);
    }
    return (double)bytes;
}

/* The start of mi_heap_area_t. */
struct area {
    void *blocks;
    size_t reserved;
    size_t committed;
    size_t used_blocks;
};

static bool add_area(const void *heap, const struct area *area, void *block, size_t size, void *sum)
{
    (void)heap;
    (void)block;
    *(double *)sum += (double)(area->used_blocks * size);
    return true;
}

static double from_mimalloc(void)
{
    void *(*heap)(void) = dlsym(RTLD_DEFAULT, "mi_heap_main");
    heap = heap ? heap : dlsym(RTLD_DEFAULT, "mi_heap_get_default");
    void (*collect)(bool) = dlsym(RTLD_DEFAULT, "mi_collect");
    bool (*visit)(void *, bool, __typeof__(&add_area), void *) =
        dlsym(RTLD_DEFAULT, "mi_heap_visit_blocks");
    double bytes = 0;
    if (heap && collect && visit) {
        collect(true);
        visit(heap(), false, add_area, &bytes);
    }
    return bytes;
}

static double from_sanitizer(void)
{
    size_t (*bytes)(void) = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
    return bytes ? (double)bytes() : 0;
}

static double from_mallinfo(void)
{
    fill_caches();
    struct mallinfo counts = mallinfo();
    return (double)(unsigned)counts.uordblks + (double)(unsigned)counts.hblkhd;
}

static void *proof_blocks[PROOF_BLOCKS];

static void allocate_proof_blocks(void)
{
    for (int i = 0; i < PROOF_BLOCKS; i++)
        CHECK((proof_blocks[i] = malloc(PROOF_BLOCK_BYTES)) != NULL);
}

static bool is_about_the_proof(double bytes)
{
    double share = bytes / (PROOF_BLOCKS * PROOF_BLOCK_BYTES);
    return share > 0.8 && share < 1.5;
}

/* On another thread, since a driver has threads too. A count that takes a quarantine for live
 * blocks, or that belongs to an allocator which is loaded and does not serve, fails this. */
static bool is_true(live_bytes_gauge *gauge)
{
    double before = gauge();
    case_spawn_and_join(1, allocate_proof_blocks);
    double with_blocks = gauge();
    for (int i = 0; i < PROOF_BLOCKS; i++)
        free(proof_blocks[i]);
    return is_about_the_proof(with_blocks - before) && is_about_the_proof(with_blocks - gauge());
}

live_bytes_gauge *proven_gauge(void)
{
    static live_bytes_gauge *const gauges[] = {from_tcmalloc_debug, from_tcmalloc,  from_jemalloc,
                                               from_mimalloc,       from_sanitizer, from_mallinfo};
    for (size_t i = 0; i < sizeof gauges / sizeof *gauges; i++)
        if (is_true(gauges[i]))
            return gauges[i];
    return NULL;
}
