/* The driver can be opened, initialised and closed several times, as code that probes for it does.
 *
 * kind: contract
 */
#include "case.h"

#include <dlfcn.h>

void case_run(void)
{
    for (int round = 0; round < 3; round++) {
        void *driver = case_open("libcuda.so.1", RTLD_NOW);
        int (*init)(unsigned) = case_symbol(driver, "cuInit");
        CHECK_FIRST_CALL(init(0));
        CHECK_EQUAL(dlclose(driver), 0);
        case_exercise_heap();
    }
}
