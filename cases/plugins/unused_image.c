/* A plugin's kernel image can be registered and unregistered without a launch, around the first
 * call.
 *
 * kind: contract
 * needs: nvcc
 */
#include "plugins.h"

void case_run(void)
{
    CHECK_EQUAL(dlclose(case_open("libkernel_shared.so", RTLD_NOW)), 0);
    for (int round = 0; round < 3; round++) {
        int count;
        void *plugin = case_open("libkernel_shared.so", RTLD_NOW);
        int (*plugin_count_devices)(int *) = case_symbol(plugin, "plugin_count_devices");
        CHECK_FIRST_CALL(plugin_count_devices(&count));
        CHECK_EQUAL(dlclose(plugin), 0);
        case_exercise_heap();
    }
}
