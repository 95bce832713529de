#include "case.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

enum { THREAD_LIMIT = 256 };

/* A detached thread cannot be joined, and one that has left its body may still be inside CUDA's
 * thread-exit destructors. So it dies holding a robust mutex, which the kernel then hands on. */
static struct seat {
    pthread_mutex_t life;
    sem_t started;
    void (*body)(void);
} seats[THREAD_LIMIT];

static void *run_joined(void *body)
{
    ((void (*)(void))body)();
    return NULL;
}

void case_spawn_and_join(int count, void (*body)(void))
{
    pthread_t threads[THREAD_LIMIT];
    CHECK(count <= THREAD_LIMIT);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_joined, (void *)body), 0);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
}

static void *run_detached(void *place)
{
    struct seat *seat = place;
    pthread_mutex_lock(&seat->life);
    sem_post(&seat->started);
    seat->body();
    return NULL;
}

static void vacate(struct seat *seat)
{
    if (!seat->body)
        return;
    while (sem_wait(&seat->started))
        CHECK_EQUAL(errno, EINTR);
    CHECK_EQUAL(pthread_mutex_lock(&seat->life), EOWNERDEAD);
    pthread_mutex_unlock(&seat->life);
    pthread_mutex_destroy(&seat->life);
    sem_destroy(&seat->started);
    seat->body = NULL;
}

void case_spawn_detached(int count, void (*body)(void))
{
    static size_t spawned;
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    for (int i = 0; i < count; i++) {
        struct seat *seat = &seats[spawned++ % THREAD_LIMIT];
        vacate(seat);
        seat->body = body;
        CHECK_EQUAL(pthread_mutex_init(&seat->life, &robust), 0);
        sem_init(&seat->started, 0, 0);
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, run_detached, seat), 0);
        CHECK_EQUAL(pthread_detach(thread), 0);
    }
    pthread_mutexattr_destroy(&robust);
}

void case_wait_for_detached(void)
{
    for (int i = 0; i < THREAD_LIMIT; i++)
        vacate(&seats[i]);
}
