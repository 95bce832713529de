/* The case library. A case includes this header and defines case_run(); main() is here.
 *
 * Every case also runs by itself, as under a debugger:
 *     PROGRAM [--seed N] [--duration SECONDS] [--device N] [--gpus N]
 *
 * The library calls neither CUDA nor malloc unless the case asks it to.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

void case_run(void);

/* Ending a case early. These skip exit handlers, so that teardown cannot mask the first fault.
 * `code` and `message` become the signature, so what varies between trials goes to stderr. */
__attribute__((noreturn)) void case_fail(const char *code, const char *message);
__attribute__((noreturn)) void case_corrupt(const char *message);
__attribute__((noreturn)) void case_skip(const char *reason);

#define CHECK(condition) case_check((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(found, expected)                                                               \
    case_check_equal((long long)(found), (long long)(expected), #found " != " #expected, __FILE__, \
                     __LINE__)

__attribute__((noreturn)) void case_check_failed(const char *text, const char *file, int line);
void case_check_equal(long long found, long long expected, const char *text, const char *file,
                      int line);

static inline void case_check(bool holds, const char *text, const char *file, int line)
{
    if (!holds)
        case_check_failed(text, file, line);
}

/* True at least twice, and until --duration has passed. The count is recorded, even on a crash. */
bool case_next_iteration(void);

/* A number from `least` to `most`, in a sequence that --seed fixes. For the main thread only. */
size_t case_random(size_t least, size_t most);

void case_metric(const char *name, double number);
void case_fact(const char *name, const char *text);

/* The GPU that the harness gave to this trial, and how many the process should see. */
int case_device(void);
int case_gpus(void); /* -1 if nobody said */

/* Data that differs from word to word and from salt to salt. */
void case_fill(uint32_t *words, size_t count, uint32_t salt);
uint32_t case_word(size_t index, uint32_t salt);

/* Allocates, fills, checks and frees blocks of many sizes, to bring earlier heap damage to light.
 */
void case_exercise_heap(void);

/* Threads */
void case_spawn_and_join(int count, void (*body)(void));
/* At most 256 live at once: beyond that, it waits for the oldest. For the main thread only. */
void case_spawn_detached(int count, void (*body)(void));
/* Returns once they are gone, thread-exit destructors included. */
void case_wait_for_detached(void);

/* Libraries loaded at run time */
void *case_open(const char *library, int flags);
void *case_symbol(void *library, const char *name);
/* Records which file serves malloc to `library`, which may not be the one that serves the case. */
void case_record_malloc_of(void *library);

#ifndef CASE_WITHOUT_CUDA
#include "case_cuda.h"
#endif
