/* A block from C11's aligned_alloc, which C++'s aligned new uses too, can be given to free().
 *
 * An allocator that does not export it leaves the call to glibc, and then gets glibc's block.
 *
 * kind: control
 * source: gperftools/gperftools 909
 */
#include "case.h"

void case_run(void)
{
    uint32_t *block = aligned_alloc(256, 4 * KIB);
    CHECK(block != NULL && (uintptr_t)block % 256 == 0);
    case_fill(block, KIB, 1);
    free(block);
    case_exercise_heap();
}
