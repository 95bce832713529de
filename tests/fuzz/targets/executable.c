/* The ELF headers of a user's program. */
#include "../input.h"

#include "executable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    (void)is_static(input_file(data, size));
    return 0;
}
