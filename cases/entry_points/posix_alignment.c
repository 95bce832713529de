/* Blocks from posix_memalign, memalign and valloc are aligned, and free() takes them back.
 *
 * Programs get the page-aligned buffers that they register in these ways.
 *
 * kind: control
 */
#include "case.h"

#include <malloc.h>
#include <unistd.h>

static void use_and_free(uint32_t *block, size_t page)
{
    CHECK(block != NULL && (uintptr_t)block % page == 0);
    case_fill(block, page / sizeof *block, 1);
    free(block);
}

void case_run(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *block;
    CHECK_EQUAL(posix_memalign(&block, page, page), 0);
    use_and_free(block, page);
    use_and_free(memalign(page, page), page);
    use_and_free(valloc(page), page);
    case_exercise_heap();
}
