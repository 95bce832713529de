/* Does nothing, so that all its time is the harness's and the loader's.
 *
 * kind: control
 */
#include "case.h"

void case_run(void)
{
}
