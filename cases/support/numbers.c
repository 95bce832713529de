/* Readings of time and memory. */
#include "case.h"
#include "live_bytes.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BATCHES = 15, WARM_WINDOWS = 2, WINDOWS = 8, ROUNDS = 3, SMALLEST_LEAK = 16 };

double case_status_kib(const char *field)
{
    char text[8192];
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
    if (file >= 0)
        close(file);
    text[length < 0 ? 0 : length] = '\0';
    const char *line = strstr(text, field);
    /* Not a number, which no record takes, where the kernel does not say. */
    return line ? strtod(line + strlen(field) + 1, NULL) : __builtin_nan("");
}

static void repeat(int times, void (*call)(void))
{
    for (int i = 0; i < times; i++)
        call();
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void case_time(const char *metric, int calls_in_batch, void (*call)(void))
{
    double seconds[BATCHES];
    repeat(calls_in_batch, call);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = case_seconds();
        repeat(calls_in_batch, call);
        seconds[batch] = case_seconds() - start;
    }
    qsort(seconds, BATCHES, sizeof *seconds, ascending);
    case_metric(metric, (double)(long)(seconds[BATCHES / 2] / calls_in_batch * 1e9));
}

static bool keeps_growing(live_bytes_gauge *live_bytes, int calls_in_window, void (*call)(void))
{
    int growing = 0;
    double last = live_bytes();
    for (int window = 0; window < WINDOWS; window++) {
        repeat(calls_in_window, call);
        double now = live_bytes();
        growing += now - last >= (double)SMALLEST_LEAK * calls_in_window;
        last = now;
    }
    return growing >= WINDOWS - 1;
}

void case_measure_growth(int calls_in_window, void (*call)(void))
{
    repeat(WARM_WINDOWS * calls_in_window, call);
    live_bytes_gauge *live_bytes = proven_gauge();
    if (!live_bytes)
        case_skip(
            "the allocator does not tell its live bytes, so a leak would look like retention");

    repeat(calls_in_window, call);
    double first = live_bytes();
    double first_rss = case_status_kib("VmRSS");
    /* A cache of the driver's grows for a while too. Only a leak goes on. */
    bool grows = true;
    double calls = 0;
    for (int round = 0; grows && round < ROUNDS; round++) {
        grows = keeps_growing(live_bytes, calls_in_window, call);
        calls += (double)WINDOWS * calls_in_window;
    }
    double growth = (live_bytes() - first) / calls;
    case_metric("live_bytes_per_call", growth);
    case_metric("rss_bytes_per_call", (case_status_kib("VmRSS") - first_rss) * 1024 / calls);
    if (grows) {
        dprintf(STDERR_FILENO, "%.0f bytes a call, over %.0f calls\n", growth, calls);
        case_fail("leak", "live bytes grow with every call");
    }
}
