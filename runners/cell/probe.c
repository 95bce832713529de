/* Asks the installed driver what it has, in a process of its own and under glibc's allocator.
 *
 * It reports facts as protocol.h describes. It needs no toolkit: the few driver calls are declared
 * here, and their ABI is fixed.
 */
#include "protocol.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMPUTE_MODE = 20, HOST_REGISTER_SUPPORTED = 99, MEMORY_POOLS_SUPPORTED = 115 };

#define CALL(driver, name, parameters) ((int(*) parameters)required(driver, name))

static void *required(void *driver, const char *name)
{
    void *function = dlsym(driver, name);
    if (!function) {
        fprintf(stderr, "libcuda.so.1 lacks %s\n", name);
        _exit(1);
    }
    return function;
}

static int attribute(void *driver, int which, int device)
{
    int answer = 0;
    CALL(driver, "cuDeviceGetAttribute", (int *, int, int))(&answer, which, device);
    return answer;
}

static void describe_gpu(int reports, void *driver, int index)
{
    int device = 0;
    char name[256] = "";
    void *context = NULL;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    int error = CALL(driver, "cuDeviceGet", (int *, int))(&device, index);
    CALL(driver, "cuDeviceGetName", (char *, int, int))(name, sizeof name - 1, device);
    if (!error)
        error = CALL(driver, "cuDevicePrimaryCtxRetain", (void **, int))(&context, device);
    if (!error) {
        CALL(driver, "cuCtxSetCurrent", (void *))(context);
        error = CALL(driver, "cuMemGetInfo_v2", (size_t *, size_t *))(&free_bytes, &total_bytes);
        CALL(driver, "cuDevicePrimaryCtxRelease", (int))(device);
    }
    dprintf(reports, "fact\tname %d\t%s\n", index, name);
    dprintf(reports, "metric\terror %d\t%d\n", index, error);
    dprintf(reports, "metric\tfree_mib %d\t%zu\n", index, free_bytes >> 20);
    dprintf(reports, "metric\texclusive %d\t%d\n", index, attribute(driver, COMPUTE_MODE, device));
    dprintf(reports, "metric\thost-register %d\t%d\n", index,
            attribute(driver, HOST_REGISTER_SUPPORTED, device));
    dprintf(reports, "metric\tmemory-pools %d\t%d\n", index,
            attribute(driver, MEMORY_POOLS_SUPPORTED, device));
}

int main(void)
{
    /* The supervisor starts every process in the trial's folder. */
    int reports = open(TRIAL_REPORTS, O_WRONLY | O_CLOEXEC);
    if (reports < 0)
        return 1;
    dprintf(reports, "fact\tglibc\t%s\n", gnu_get_libc_version());

    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    struct link_map *object;
    if (!driver || dlinfo(driver, RTLD_DI_LINKMAP, &object))
        return 0;
    dprintf(reports, "fact\tlibcuda\t%s\n", object->l_name);
    dprintf(reports, "metric\ttest_double\t%d\n", dlsym(driver, "allocmatrix_test_double") != NULL);

    int count = 0;
    int error = CALL(driver, "cuInit", (unsigned))(0);
    if (!error)
        error = CALL(driver, "cuDeviceGetCount", (int *))(&count);
    dprintf(reports, "metric\terror\t%d\n", error);
    for (int index = 0; index < count; index++)
        describe_gpu(reports, driver, index);
    dprintf(reports, "metric\tcount\t%d\n", count);
    return 0;
}
