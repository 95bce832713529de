/* Compiling, loading and unloading PTX over and over leaks no host memory.
 *
 * kind: contract
 * needs: device
 * measures: live_bytes_per_call, rss_bytes_per_call
 */
#include "case.h"

static void load_and_unload(void)
{
    case_unload_kernel(case_load_kernel());
}

void case_run(void)
{
    case_use_device();
    case_measure_growth(32, load_and_unload);
}
