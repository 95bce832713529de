#include "fatal_message.h"

#include "text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    LINE_LIMIT = 500,
    TRACEBACK_LIMIT = 24, /* lines, from the innermost */
    /* A program that prints more than this after an error has handled it. */
    AFTERMATH_LINES = 20,
};

#define EXCEPTION_HEADER "Traceback (most recent call last):"

// clang-format off
/* A checking allocator names the fault before a long report. */
static const char *const reports[] = {"ERROR: AddressSanitizer", "ERROR: LeakSanitizer",
                                      "Scudo ERROR: "};
/* The process that prints one of these goes no further. */
static const char *const last_gasps[] = {
    /* glibc */
    "*(): invalid pointer*", "*(): invalid *size*", "*(): *corrupt*", "*(): double free*",
    "*(): unaligned *chunk*", "*(): mismatching *size*", "*(): too many chunks*",
    "*double free or corruption*", "*corrupted size vs. *",
    "*corrupted double-linked list*", "*malloc: top chunk is corrupt*", "*Fatal glibc error: *",
    "*\\*\\*\\* * \\*\\*\\*: terminated*", "*: Assertion *failed.", "*Inconsistency detected by ld.so*",
    /* The other allocators, and the sanitizers */
    "*Attempt to * invalid pointer*", "*has never been allocated*", "*memory stomping bug*",
    "*memory allocation bug*", "*<jemalloc>: *Failed assertion*",
    "*<jemalloc>: Unsupported system page size*", "*mimalloc: assertion failed*",
    "*ERROR: AddressSanitizer*", "*ERROR: LeakSanitizer*", "*Scudo ERROR: *",
    "*ASan runtime does not come first*", "* with RTLD_DEEPBIND flag *",
    /* Languages and logging libraries */
    "*terminate called *", "*Fatal Python error: *", "*] Check failed: *",
    "memory allocation of * bytes failed", NULL};
static const char *const loaders_refusals[] = {
    "*error while loading shared libraries: *", "*: version `*' not found*",
    "*symbol lookup error: *", "*: undefined symbol: *", "*in static TLS block*",
    "*: cannot open shared object file: *", NULL};
/* faulthandler names the signal, and then dumps every thread and module. */
static const char *const signal_notices[] = {
    "*Fatal Python error: Aborted", "*Fatal Python error: Segmentation fault",
    "*Fatal Python error: Bus error", "*Fatal Python error: Illegal instruction",
    "*Fatal Python error: Floating?point exception", NULL};
static const char *const noise[] = {"", "ERROR: ld.so: object * ignored.", "Aborted",
                                    "*Aborted*(core dumped)*", NULL};
/* These only pass on the news that another process has died. */
static const char *const echoes[] = {
    "*ChildFailedError*", "*CalledProcessError*", "*ProcessExitedException*", "*BrokenProcessPool*",
    "*DataLoader worker (pid*", "BrokenPipeError*", "ConnectionResetError*", "EOFError*", NULL};
/* What C++ libraries log while a failed program shuts down, in glog's form. JAX logs hundreds. */
static const char *const shutdown_errors[] = {
    "", "E[01][0-9][0-3][0-9] *:[0-9]*] *", "*: E *:[0-9]*] *", "=== Source Location Trace: ===",
    "*/*.cc:*[0-9]", NULL};
static const char *const outermost_frames[] = {"*, in <module>", "*, in _run_module_as_main",
                                               "*, in _bootstrap*", NULL};
// clang-format on

static bool is_one_of(const char *const *globs, const char *line)
{
    while (*globs && fnmatch(*globs, line, 0) != 0)
        globs++;
    return *globs;
}

bool is_loaders_refusal(const char *line)
{
    return is_one_of(loaders_refusals, line);
}

/* What follows the fault's name in a report varies, and a link says nothing. */
static const char *without_details(struct arena *arena, const char *line)
{
    for (size_t i = 0; i < COUNT(reports); i++) {
        const char *name = strstr(line, reports[i]);
        if (!name)
            continue;
        name = arena_printf(arena, "%.*s", (int)strcspn(name, "(\n"), name);
        const char *place = strstr(name, " on ");
        return place ? arena_printf(arena, "%.*s", (int)(place - name), name) : name;
    }
    const char *link = strstr(line, " (see http");
    return link ? arena_printf(arena, "%.*s", (int)(link - line), line) : line;
}

const char *last_line_of(struct arena *arena, const char *output)
{
    for (size_t i = 0; i < COUNT(reports); i++)
        if (strstr(output, reports[i]))
            return without_details(arena, output);
    size_t end = strlen(output);
    while (end && strchr(" \t\n", output[end - 1]))
        end--;
    const char *newline = memrchr(output, '\n', end);
    const char *start = newline ? newline + 1 : output;
    return without_details(arena, arena_printf(arena, "%.*s", (int)(output + end - start), start));
}

static struct texts lines_of(struct arena *arena, const char *output)
{
    struct texts lines = {0};
    for (const char *at = output; *at;) {
        /* tqdm's bar has no newline, so that a message comes right behind it. */
        size_t whole = strcspn(at, "\n");
        const char *bar = memmem(at, whole, "%|", 2);
        const char *bar_end = bar ? memchr(bar, ']', (size_t)(at + whole - bar)) : NULL;
        if (bar_end) {
            at = bar_end + 1;
            continue;
        }
        size_t end = whole;
        while (end && strchr(" \t", at[end - 1]))
            end--;
        PUSH(arena, &lines,
             arena_printf(arena, "%.*s", (int)(end < LINE_LIMIT ? end : LINE_LIMIT), at));
        at += whole + (at[whole] == '\n');
    }
    return lines;
}

struct exception {
    size_t end; /* the index of the line that names it */
    const char *line;
    struct texts traceback;
    bool is_chained; /* to the one before it */
    bool reached_the_top;
};

/* torchrun and its like put each process's name before its lines, and mix the processes. */
static struct exception exception_at(struct arena *arena, struct texts lines, size_t header)
{
    const char *first = lines.items[header];
    size_t indent = (size_t)(strstr(first, EXCEPTION_HEADER) - first);
    if (!strchr("[(", *first))
        indent = 0;
    struct exception found = {.line = ""};
    for (size_t i = header; i && i + 3 > header; i--)
        found.is_chained |= strstr(lines.items[i - 1], "above exception") != NULL;
    for (found.end = header + 1; found.end < lines.length; found.end++) {
        const char *line = lines.items[found.end];
        if (strncmp(line, first, indent) != 0)
            continue;
        if (line[indent] != ' ') {
            found.line = line + indent;
            break;
        }
        found.reached_the_top |= !found.traceback.length && is_one_of(outermost_frames, line);
        /* Python underlines a part of the source line. */
        if (line[indent + strspn(line + indent, " ^~")])
            PUSH(arena, &found.traceback, line + indent);
    }
    return found;
}

/* The lines from `first` on that show a program going on with its work. */
static size_t lines_of_work(struct texts lines, size_t first)
{
    size_t count = 0;
    for (size_t i = first; i < lines.length; i++)
        count += !is_one_of(shutdown_errors, lines.items[i]);
    return count;
}

/* The last one that is no echo of another. In a chain, the loader's own words count for more. */
static bool fatal_exception(struct arena *arena, struct texts lines, struct exception *fatal)
{
    bool found = false;
    size_t last_end = 0;
    for (size_t i = 0; i < lines.length; i++) {
        if (!strstr(lines.items[i], EXCEPTION_HEADER) ||
            (i && strstr(lines.items[i - 1], "Exception ignored ")))
            continue;
        struct exception next = exception_at(arena, lines, i);
        last_end = next.end;
        if (found && next.is_chained && is_loaders_refusal(fatal->line)) {
            fatal->reached_the_top |= next.reached_the_top;
        } else if (!found || !fatal->reached_the_top || !is_one_of(echoes, next.line)) {
            *fatal = next;
            found = true;
        }
    }
    /* An echo's text may be long, as torchrun's table of failures is. */
    size_t aftermath = found && last_end > fatal->end ? 10 * AFTERMATH_LINES : AFTERMATH_LINES;
    return found && *fatal->line && fatal->reached_the_top &&
           lines_of_work(lines, last_end) <= aftermath;
}

/* That of the thread which got the signal, turned to read as an exception's does. */
static struct texts dumped_traceback(struct arena *arena, struct texts lines)
{
    size_t first = 0;
    while (first < lines.length && !strstr(lines.items[first], "Fatal Python error: "))
        first++;
    while (first < lines.length && !starts_with(lines.items[first], "Current thread ") &&
           !starts_with(lines.items[first], "Stack (most recent call first)"))
        first++;
    size_t end = ++first;
    while (end < lines.length && *lines.items[end] == ' ')
        end++;
    struct texts traceback = {0};
    while (end > first)
        PUSH(arena, &traceback, lines.items[--end]);
    return traceback;
}

static const char *first_last_gasp(struct arena *arena, struct texts lines)
{
    for (size_t i = 0; i < lines.length; i++) {
        const char *line = lines.items[i];
        if (!is_one_of(last_gasps, line) || is_one_of(signal_notices, line))
            continue;
        const char *what = i + 1 < lines.length ? strstr(lines.items[i + 1], "what():  ") : NULL;
        return what ? arena_printf(arena, "%s: %s", line, what + strlen("what():  ")) : line;
    }
    return NULL;
}

static const char *recent_refusal(struct texts lines)
{
    size_t first = lines.length > AFTERMATH_LINES ? lines.length - AFTERMATH_LINES : 0;
    for (size_t i = first; i < lines.length; i++)
        if (is_loaders_refusal(lines.items[i]) && !strcasestr(lines.items[i], "warn") &&
            !strstr(lines.items[i], "dlerror: "))
            return lines.items[i];
    return NULL;
}

static const char *last_own_line(struct texts lines)
{
    const char *last = "";
    FOR_EACH (line, lines) {
        if (is_one_of(signal_notices, line))
            break;
        last = is_one_of(noise, line) ? last : line;
    }
    return last;
}

struct fatal_message fatal_message_in(struct arena *arena, const char *output, bool by_signal)
{
    struct texts lines = lines_of(arena, output);
    struct texts traceback = dumped_traceback(arena, lines);
    const char *line = NULL;
    struct exception exception;
    if (!by_signal && fatal_exception(arena, lines, &exception)) {
        line = exception.line;
        traceback = exception.traceback;
    }
    line = line ? line : first_last_gasp(arena, lines);
    if (!line && !by_signal)
        line = recent_refusal(lines);
    struct fatal_message message = {
        without_details(arena, line ? line : last_own_line(lines)), line != NULL, {0}};
    for (size_t i = 0; i < traceback.length; i++)
        if (i + TRACEBACK_LIMIT >= traceback.length)
            PUSH(arena, &message.traceback, traceback.items[i]);
    return message;
}
