#include "case.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int case_check_cuda(int code, int either, int or_else, const char *call, const char *file, int line)
{
    if (code == either || code == or_else)
        return code;
    char label[32];
    char message[256];
    dprintf(STDERR_FILENO, "%s:%d: %s returned %d, not %d\n", file, line, call, code, either);
    snprintf(label, sizeof label, "cuda %d", code);
    snprintf(message, sizeof message, "%.*s returned %s", (int)strcspn(call, "("), call,
             cudaGetErrorName((cudaError_t)code));
    case_fail(label, message);
}

void case_use_device(void)
{
    CHECK_CUDA(cudaSetDevice(case_device()));
}
