/* Which line of a program's output names its failure, and what stays of it in a signature. */
#include <cmocka.h>

#include "amounts.h"
#include "fatal_message.h"
#include "text.h"

static struct arena arena_of_tests;
static struct arena *const arena = &arena_of_tests;

#define assert_killed_by(output, words)                                                            \
    assert_string_equal(fatal_message_in(arena, output, true).line, words)
#define assert_exited_with(output, words)                                                          \
    assert_string_equal(fatal_message_in(arena, output, false).line, words)

#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n"
#define DUMP                                                                                       \
    "Fatal Python error: Aborted\n\nThread 0x1 (most recent call first):\n"                        \
    "  File \"idle.py\", line 9 in wait\n\nCurrent thread 0x2 (most recent call first):\n"         \
    "  File \"a.py\", line 5 in inner\n  File \"a.py\", line 7 in <module>\n\n"                    \
    "Extension modules: numpy (total: 1)\n"

static void the_first_fatal_line_counts_and_not_the_dumps_after_it(void **state)
{
    assert_killed_by("up\nfree(): invalid size\n" DUMP "malloc(): corrupted top size\n",
                     "free(): invalid size");
    assert_killed_by("my own last words\n" DUMP, "my own last words");
    assert_killed_by("ERROR: ld.so: object 'x' from LD_PRELOAD cannot be preloaded: ignored.\n",
                     "");
    assert_killed_by("terminate called after throwing an instance of 'E'\n  what():  no\nbye\n",
                     "terminate called after throwing an instance of 'E': no");
    struct texts traceback = fatal_message_in(arena, DUMP, true).traceback;
    assert_int_equal(traceback.length, 2);
    assert_string_equal(traceback.items[1], "  File \"a.py\", line 5 in inner");
}

static void progress_bars_and_colours_are_no_part_of_it(void **state)
{
    const char bytes[] = "pool_free(): fine\r\n\r 10%|#  | 1/10 [00:01]\r 20%|## | 2/10 [00:02]"
                         "\033[1;31mfree(): invalid size\033[0m\r\nbye\033[";
    AUTO_FREE char *output = plain_lines(bytes, sizeof bytes - 1);
    assert_killed_by(output, "free(): invalid size");
}

static void an_exception_outranks_what_the_launcher_says_of_it(void **state)
{
    assert_exited_with(TRACEBACK "    f()\n    ^^^\nValueError: bad\nlauncher: done\n",
                       "ValueError: bad");
    assert_exited_with(TRACEBACK "ValueError: bad\n" TRACEBACK "x.ChildFailedError:\n===\n",
                       "ValueError: bad");
    assert_exited_with("[rank1]: Traceback (most recent call last):\n[rank0]: step 3\n"
                       "[rank1]:   File \"a.py\", line 1, in <module>\n[rank1]: KeyError: 1\nend\n",
                       "KeyError: 1");
    assert_int_equal(
        fatal_message_in(arena, TRACEBACK "    f()\n    ^^^\nE\n", false).traceback.length, 2);
}

static void an_exception_outranks_the_errors_of_shutting_down(void **state)
{
    const char *output = TRACEBACK "JaxRuntimeError: CUDA_ERROR_ILLEGAL_ADDRESS\n";
    for (int i = 0; i < 30; i++)
        arena_append(arena, &output, "", "%s",
                     "E1231 06:41:18.473135   28548 cuda_executor.cc:313] Failed to unload module\n"
                     "=== Source Location Trace: === \nxla/cuda/cuda_status.cc:50\n\n"
                     "2026-12-31 06:41:18.4: E xla/cuda/cuda_driver.cc:663] failed to free\n");
    assert_exited_with(output, "JaxRuntimeError: CUDA_ERROR_ILLEGAL_ADDRESS");
}

static void an_error_that_the_program_survived_is_not_its_cause(void **state)
{
    const char *early = TRACEBACK "ImportError: x.so: cannot allocate memory in static TLS block\n";
    assert_exited_with(arena_printf(arena, "%sgoing on\n" TRACEBACK "KeyError: 1\n", early),
                       "KeyError: 1");
    assert_killed_by(arena_printf(arena, "%sgiving up\n", early), "giving up");
    assert_exited_with(
        arena_printf(
            arena,
            "%s\nDuring handling of the above exception, another exception occurred:\n\n" TRACEBACK
            "RuntimeError: no\n",
            early),
        "ImportError: x.so: cannot allocate memory in static TLS block");
    for (int i = 0; i < 30; i++)
        arena_append(arena, &early, "", "step\n");
    assert_exited_with(arena_printf(arena, "%sbad input\n", early), "bad input");
}

static void versions_and_codes_stay(void **state)
{
    static const char *const texts[] = {
        "libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by libtcmalloc.so.4.5.10)",
        "version `GLIBC_2.34' not found",
        "needs CUDA 12.9, driver 580.178.04, python3.11, sm_90 (found version 11040)",
        "cuInit returned 100, error 803 and code=-11",
        "src/tcmalloc.cc:333] double free detected in tcache 2",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_string_equal(without_amounts(arena, texts[i]), texts[i]);
}

static void amounts_do_not_split_a_failure(void **state)
{
    static const char *const pairs[][2] = {
        {"745 MiB resident", "1.2 GiB resident"},
        {"lost 3 blocks after 2s, at 7%", "lost 1,200 blocks after 13.5s, at 100%"},
        {"2026-01-02 03:04:05.678 [pid 99] step 5/10",
         "2026-11-12 13:14:15.1 [pid 12345] step 10/10"},
        {"[rank0] rss=745 at 0x7f00", "[rank11] rss=80123 at 0x55aa00"},
        {"failed with 980MB in use", "failed with 2GB in use"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(without_amounts(arena, pairs[i][0]),
                            without_amounts(arena, pairs[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_fatal_line_counts_and_not_the_dumps_after_it),
        cmocka_unit_test(progress_bars_and_colours_are_no_part_of_it),
        cmocka_unit_test(an_exception_outranks_what_the_launcher_says_of_it),
        cmocka_unit_test(an_exception_outranks_the_errors_of_shutting_down),
        cmocka_unit_test(an_error_that_the_program_survived_is_not_its_cause),
        cmocka_unit_test(versions_and_codes_stay),
        cmocka_unit_test(amounts_do_not_split_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
