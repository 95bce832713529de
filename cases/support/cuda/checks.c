#include "case.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A case that loads the runtime by itself is not linked with it. */
#pragma weak cudaGetErrorName

int case_check_cuda(int code, int either, int or_else, const char *call, const char *file, int line)
{
    if (code == either || code == or_else)
        return code;
    char label[32];
    char message[256];
    dprintf(STDERR_FILENO, "%s:%d: %s returned %d, not %d\n", file, line, call, code, either);
    snprintf(label, sizeof label, "cuda %d", code);
    snprintf(message, sizeof message, "%.*s returned %s", (int)strcspn(call, "("), call,
             cudaGetErrorName ? cudaGetErrorName((cudaError_t)code) : "an error");
    case_fail(label, message);
}
