/* Readings of time and memory. */
#include "case.h"
#include "live_bytes.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BATCHES = 15, ROUNDS = 3, SMALLEST_LEAK = 16 };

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

void case_measure_growth(int calls_in_round, void (*call)(void))
{
    repeat(calls_in_round / 4, call);
    live_bytes_gauge *live_bytes = proven_gauge();
    if (!live_bytes)
        case_skip(
            "the allocator does not tell its live bytes, so a leak would look like retention");
    repeat(calls_in_round / 4, call);

    /* Each round is twice as long as the last. A leak then gains at least as much again, even if
     * it comes in lumps; a cache that fills does not. The first round may still hold warming up. */
    double before = 0;
    for (int round = 1, calls = calls_in_round;; round++, calls *= 2) {
        double live = live_bytes();
        double rss = case_status_kib("VmRSS");
        repeat(calls, call);
        double gained = live_bytes() - live;
        if (gained < (double)SMALLEST_LEAK * calls || gained < before) {
            case_metric("live_bytes_per_call", gained / calls);
            case_metric("rss_bytes_per_call", (case_status_kib("VmRSS") - rss) * 1024 / calls);
            return;
        }
        if (round == ROUNDS) {
            dprintf(STDERR_FILENO, "%.0f bytes a call, over %d calls\n", gained / calls, calls);
            case_fail("leak", "live bytes grow with every call");
        }
        before = round > 1 ? gained : 0;
    }
}
