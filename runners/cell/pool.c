#include "pool.h"

#include "describe.h"
#include "protocol.h"
#include "text.h"
#include "tree.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_DEVICE = -2, BUSY = -3, WIDEST = 32, PLAIN_PROGRESS_SECONDS = 10 };

struct worker {
    pid_t pid;
    int device;
    bool alone;
};

int pool_default_width(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 2 : CPU_COUNT(&allowed);
    return cores < 2 ? 2 : cores > WIDEST ? WIDEST : cores;
}

static bool runs_alone(const struct job *job)
{
    return contains(field(job->cell, "needs"), "quiet-gpu");
}

/* The device that the job can start on now, NO_DEVICE if it takes none, or BUSY. */
static int place(const struct pool *pool, const struct job *job, const struct worker *workers,
                 int running)
{
    if (running == pool->width || (running && (runs_alone(job) || workers[0].alone)))
        return BUSY;
    if (has_text(job->cell, "driver", "none"))
        return NO_DEVICE;
    int best = NO_DEVICE;
    int64_t most_free = 0;
    EACH (gpu, field(pool->run->header, "gpus")) {
        int device = (int)gpu_index;
        int wanted = device_of_cell(job->cell, job->device == ANY_DEVICE ? device : job->device);
        int64_t free_slots = integer_at(gpu, "slots");
        if (device != wanted || !free_slots)
            continue;
        for (int i = 0; i < running; i++)
            free_slots -= workers[i].device == device;
        if (free_slots > most_free) {
            most_free = free_slots;
            best = device;
        } else if (best == NO_DEVICE) {
            best = BUSY;
        }
    }
    return best;
}

static struct worker start(const struct pool *pool, struct job job, int device)
{
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        die(EXIT_NO_ANSWER, "fork: %s", strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        job.device = device < 0 ? 0 : device;
        pool->work(pool->run, &job);
        _exit(0);
    }
    return (struct worker){.pid = pid, .device = device, .alone = runs_alone(&job)};
}

static void show_progress(const char *title, size_t done, size_t count, double *shown)
{
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%s: %zu/%zu%s", title, done, count, done == count ? "\n" : "");
    } else if (done == count || seconds_now() - *shown >= PLAIN_PROGRESS_SECONDS) {
        fprintf(stderr, "%s: %zu/%zu\n", title, done, count);
        *shown = seconds_now();
    }
}

bool pool_run(const struct pool *pool, const struct job *jobs, size_t count)
{
    OWNED struct worker *workers = allocated(calloc((size_t)pool->width, sizeof *workers));
    int running = 0;
    bool sound = true;
    double shown = seconds_now();
    signal(SIGCHLD, SIG_DFL);
    for (size_t next = 0, done = 0; done < count;) {
        int device = next < count ? place(pool, &jobs[next], workers, running) : BUSY;
        if (device != BUSY) {
            workers[running++] = start(pool, jobs[next++], device);
            continue;
        }
        int status;
        pid_t ended = wait(&status);
        if (ended < 0 && errno != EINTR)
            die(EXIT_NO_ANSWER, "wait: %s", strerror(errno));
        for (int i = 0; i < running; i++) {
            if (workers[i].pid != ended)
                continue;
            sound = sound && status == 0;
            workers[i] = workers[--running];
            show_progress(pool->title, pool->done_before + ++done, pool->total, &shown);
            break;
        }
    }
    return sound;
}
