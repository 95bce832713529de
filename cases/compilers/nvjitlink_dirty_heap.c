/* nvJitLink makes the same code whatever was left in the heap.
 *
 * kind: contract
 * needs: nvjitlink
 * control: loading/dlopen_tls_plugin
 */
#include "compilers.h"

#include <stdio.h>

enum { INPUT_PTX = 2 };

static void *library;

/* Its exported names end in the release that brought them. */
static void *entry(const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "__nvJitLink%s_%d_0", name, CUDART_VERSION / 1000);
    return case_symbol(library, symbol);
}

static struct image link_ptx(void)
{
    int (*create)(void **, unsigned, const char **) = entry("Create");
    int (*add_data)(void *, int, const void *, size_t, const char *) = entry("AddData");
    int (*complete)(void *) = entry("Complete");
    int (*get_size)(void *, size_t *) = entry("GetLinkedCubinSize");
    int (*get_cubin)(void *, void *) = entry("GetLinkedCubin");
    int (*destroy)(void **) = entry("Destroy");
    void *linker;
    size_t size = 0;
    CHECK_EQUAL(create(&linker, 1, (const char *[]){"-arch=sm_80"}), 0);
    CHECK_EQUAL(add_data(linker, INPUT_PTX, case_ptx, strlen(case_ptx) + 1, "scramble"), 0);
    CHECK_EQUAL(complete(linker), 0);
    CHECK_EQUAL(get_size(linker, &size), 0);
    struct image image = new_image(size);
    CHECK_EQUAL(get_cubin(linker, image.bytes), 0);
    CHECK_EQUAL(destroy(&linker), 0);
    return image;
}

void case_run(void)
{
    library = open_compiler("libnvJitLink");
    compile_on_dirty_heaps(link_ptx);
}
