/* NVML can be opened with RTLD_DEEPBIND and initialised.
 *
 * kind: hazard
 * needs: nvml
 * control: loading/deep_bind_plugin
 * source: gperftools/gperftools 1148
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    unsigned count = 0;
    void *nvml = case_open_or_skip("libnvidia-ml.so.1", RTLD_NOW | RTLD_DEEPBIND);
    CHECK_DRIVER(cuInit, 0);
    case_record_malloc_of(nvml);
    CHECK_CALL(nvml, "nvmlInitWithFlags", (unsigned), 0);
    CHECK_CALL(nvml, "nvmlDeviceGetCount_v2", (unsigned *), &count);
    CHECK(count > 0);
}
