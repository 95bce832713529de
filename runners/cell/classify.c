#include "classify.h"

#include "findings.h"
#include "outcome.h"
#include "text.h"

#include <signal.h>
#include <string.h>

enum { MESSAGE_LIMIT = 200 };

char *signal_name(int number)
{
#define NAME(signal) [signal] = #signal
    static const char *const names[NSIG] = {
        NAME(SIGABRT), NAME(SIGALRM), NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGHUP),
        NAME(SIGILL),  NAME(SIGINT),  NAME(SIGKILL), NAME(SIGPIPE), NAME(SIGSEGV),
        NAME(SIGSYS),  NAME(SIGTERM), NAME(SIGTRAP), NAME(SIGXCPU), NAME(SIGXFSZ),
    };
#undef NAME
    bool named = number > 0 && number < NSIG && names[number];
    return named ? format("%s", names[number]) : format("signal %d", number);
}

const char *driver_version_of(const char *path)
{
    const char *suffix = strstr(base_name(path), ".so.");
    const char *version = suffix ? suffix + strlen(".so.") : "";
    size_t branch = strspn(version, "0123456789");
    bool numeric = !version[strspn(version, "0123456789.")];
    return numeric && branch >= 3 && version[branch] == '.' ? version : "";
}

static bool is_named(const char *path, const char *prefix)
{
    return starts_with(base_name(path), prefix);
}

static bool is_driver_library(const char *path)
{
    return is_named(path, "libcuda.so") || is_named(path, "libnvidia-") ||
           is_named(path, "libcudadebugger.so");
}

static const char *first_named(const value *paths, const char *prefix)
{
    EACH (path, paths)
        if (is_named(text_of(path), prefix))
            return text_of(path);
    return NULL;
}

value *proof_of(const struct observation *seen)
{
    value *proof = new_object();
    set_text(proof, "malloc", seen->malloc_file);
    set_text(proof, "libcuda", first_named(seen->loaded, "libcuda.so"));
    set_text(proof, "libcudart", first_named(seen->loaded, "libcudart.so"));
    EACH (path, seen->loaded)
        if (is_driver_library(text_of(path)))
            push(list_at(proof, "driver_libraries"), shared(path));
    static const char *const parts[] = {"libcublas.so", "libnvrtc.so", "libnvJitLink.so"};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (first_named(seen->loaded, parts[i]))
            push(list_at(proof, "toolkit_libraries"),
                 new_text(first_named(seen->loaded, parts[i])));
    if (field(seen->facts, "library_malloc"))
        set_text(proof, "library_malloc", text_at(seen->facts, "library_malloc"));
    return proof;
}

static char *instead_of(const char *event, const char *found, const char *planned)
{
    if (same(base_name(found), base_name(planned)))
        return format("%s another copy of %s than the planned one", event, base_name(found));
    return format("%s %s, not %s", event, base_name(found), base_name(planned));
}

static char *wrong_malloc(const char *found, const char *planned)
{
    if (!found)
        return NULL;
    bool right =
        planned ? same(found, planned) : is_named(found, "libc.so.") || is_named(found, "libc-2.");
    return right ? NULL : instead_of("malloc was served by", found, planned ? planned : "glibc");
}

static char *wrong_library(const char *path, const struct expectation *expected)
{
    if (is_driver_library(path) && !expected->libcuda)
        return format("a control loaded %s", base_name(path));
    if (expected->libcudart && is_named(path, "libcudart.so") && !same(path, expected->libcudart))
        return instead_of("the process loaded", path, expected->libcudart);
    if (!is_driver_library(path) || same(path, expected->libcuda))
        return NULL;
    if (is_named(path, "libcuda.so"))
        return instead_of("the process loaded", path, expected->libcuda);

    /* NVML belongs to the kernel module: a compat package has none. */
    const char *version = driver_version_of(path);
    const char *planned = driver_version_of(expected->libcuda);
    if (*version && *planned && !same(version, planned) && !is_named(path, "libnvidia-ml.so"))
        return format("driver libraries of two versions were loaded: %s beside %s", base_name(path),
                      base_name(expected->libcuda));
    return NULL;
}

static char *contradiction(const struct observation *seen, const struct expectation *expected)
{
    char *found = wrong_malloc(seen->malloc_file, expected->malloc_file);
    EACH (path, seen->loaded)
        if (!found)
            found = wrong_library(text_of(path), expected);
    return found;
}

static char *missing_proof(const struct observation *seen, const struct expectation *expected)
{
    if (!seen->malloc_file)
        return format("no proof of which file served malloc");
    /* A case may fail because the allocator cannot be loaded, or be refused before it gets there.
     */
    bool stopped_short = has_text(seen->result, "code", "dlopen") || refusal_in(seen->result);
    const char *other = stopped_short ? NULL : expected->other_allocator;
    const char *needed[] = {expected->libcuda, expected->libcudart, other};
    for (size_t i = 0; i < COUNT(needed); i++)
        if (needed[i] && !contains(seen->loaded, needed[i]))
            return format("%s was never loaded", base_name(needed[i]));
    return NULL;
}

static char *last_words(const struct observation *seen)
{
    OWNED char *log = observation_log(seen);
    /* A checking allocator names the fault before a long report. What follows the name varies. */
    static const char *const reports[] = {"ERROR: AddressSanitizer", "ERROR: LeakSanitizer",
                                          "Scudo ERROR: "};
    for (size_t i = 0; i < COUNT(reports); i++) {
        char *line = strstr(log, reports[i]);
        if (!line)
            continue;
        line[strcspn(line, "(\n")] = '\0';
        const char *place = strstr(line, " on ");
        return format("%.*s", place ? (int)(place - line) : MESSAGE_LIMIT, line);
    }
    size_t length = strlen(log);
    while (length && strchr(" \t\n", log[length - 1]))
        log[--length] = '\0';
    char *newline = strrchr(log, '\n');
    char *last = newline ? newline + 1 : log;
    const char *link = strstr(last, " (see http");
    return format("%.*s", (int)(link ? (size_t)(link - last) : strlen(last)), last);
}

static value *signature(enum outcome outcome, const char *code, const char *phase,
                        const char *message)
{
    OWNED char *short_paths = without_paths(message);
    OWNED char *stable = without_addresses(short_paths);
    stable[strnlen(stable, MESSAGE_LIMIT)] = '\0';
    return new_signature(outcome, code, phase, stable);
}

static value *crash(const struct observation *seen, const char *words)
{
    if (!seen->malloc_file && seen->fatal_signal == SIGBUS)
        return signature(OUTCOME_INVALID, "", "",
                         "the loader died of SIGBUS before any code ran: a library is cut short");
    /* Allocators explain an abort. Before any other signal, the last line is mere chance. */
    OWNED char *name = signal_name(seen->fatal_signal);
    return signature(OUTCOME_CRASH, name, seen->phase, seen->fatal_signal == SIGABRT ? words : "");
}

/* NULL if the sanitizer adds nothing to what the case itself shows. */
static value *verdict_of_tool(const struct observation *seen, const char *tool)
{
    struct findings found = findings_in(seen->sanitizer_log ? seen->sanitizer_log : "");
    OWNED char *message = found.message;
    /* A finding comes first, since it stops the kernel and so makes the case's next call fail. */
    if (found.outcome == OUTCOME_FAIL)
        return signature(OUTCOME_FAIL, tool, "", message);
    if (found.outcome != OUTCOME_PASS)
        return signature(found.outcome, "", "", message);
    if (found.saw_death)
        return signature(OUTCOME_CRASH, "", seen->phase, "");
    if (!found.summed_up && !seen->result)
        return signature(OUTCOME_INVALID, "", "", "compute-sanitizer did not watch the case");
    return NULL;
}

value *classify(const struct observation *seen, const struct expectation *expected)
{
    OWNED char *wrong = contradiction(seen, expected);
    if (wrong)
        return signature(OUTCOME_INVALID, "", "", wrong);

    OWNED char *words = last_words(seen);
    if (seen->fatal_signal)
        return crash(seen, words);
    if (seen->timed_out)
        return signature(OUTCOME_HANG, "", seen->phase, "");

    enum outcome reported = outcome_at(seen->result, "outcome");
    const char *message = seen->result ? text_at(seen->result, "message") : words;
    if (reported == OUTCOME_INVALID || (reported == OUTCOME_SKIP && seen->malloc_file))
        return signature(reported, "", "", message);

    OWNED char *missing = missing_proof(seen, expected);
    if (missing) {
        if (seen->exit_code && *message)
            append(&missing, ": ", "%s", message);
        return signature(OUTCOME_INVALID, "", "", missing);
    }
    value *by_tool = expected->tool ? verdict_of_tool(seen, expected->tool) : NULL;
    if (by_tool)
        return by_tool;
    if (has_text(seen->result, "code", "cuda 34"))
        return signature(OUTCOME_INVALID, "", "", "the driver is a toolkit's stub (error 34)");
    if (seen->result)
        return signature(reported == OUTCOME_CORRUPT ? OUTCOME_CORRUPT : OUTCOME_FAIL,
                         text_at(seen->result, "code"), seen->phase, message);
    if (seen->exit_code) {
        OWNED char *code = format("exit %d", seen->exit_code);
        return signature(OUTCOME_FAIL, code, seen->phase, words);
    }
    if (!same(seen->phase, "exit"))
        return signature(OUTCOME_FAIL, "exit 0", seen->phase, "exited before the case's end");
    return signature(OUTCOME_PASS, "", "", "");
}

const char *refusal_in(const value *signature)
{
    static const char *const refusals[][2] = {
        {"cuda 35", "the driver is too old for this runtime (error 35)"},
        {"cuda 803", "the driver library does not fit the kernel module (error 803)"},
        {"cuda 804", "compat drivers do not support this GPU (error 804)"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        if (outcome_at(signature, "outcome") == OUTCOME_FAIL &&
            has_text(signature, "code", refusals[i][0]))
            return refusals[i][1];
    return NULL;
}
