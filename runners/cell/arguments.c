#include "arguments.h"

#include "environment.h"
#include "gpus.h"
#include "observation.h"
#include "text.h"

#include <string.h>

static void add_path(value *arguments, const struct run *run, const char *option, const char *path)
{
    OWNED char *absolute = run_path(run, path);
    OWNED char *word = format("%s%s", option, absolute);
    push(arguments, json_object_new_string(word));
}

static void add_number(value *arguments, const char *name, double number)
{
    OWNED char *option = format("--%s=%.17g", name, number);
    push(arguments, new_text(option));
}

static void add_sanitizer(value *arguments, const struct run *run, const value *cell)
{
    /* Cases make calls fail on purpose and check the codes themselves. Defaults that have changed
     * between releases are spelt out. It talks to each target through a port of its own. */
    static const char *const options[] = {"--report-api-errors=no", "--require-cuda-init=no",
                                          "--target-processes=all", "--print-limit=8",
                                          "--max-connections=128"};
    OWNED char *tool = format("--tool=%s", text_at(cell, "tool"));
    add_path(arguments, run, "", text_at(cell, "sanitizer"));
    push(arguments, new_text(tool));
    push(arguments, new_text("--log-file=" SANITIZER_LOG));
    for (size_t i = 0; i < COUNT(options); i++)
        push(arguments, new_text(options[i]));
    if (has_text(cell, "tool", "memcheck"))
        push(arguments, new_text("--track-stream-ordered-races=all"));
    /* Not through LD_PRELOAD, or the sanitizer's own launcher would run under the allocator. */
    HELD value *preloads = preloads_of_cell(cell);
    EACH (file, preloads)
        add_path(arguments, run, "--preload-library=", text_of(file));
}

value *arguments_of_trial(const struct run *run, const value *cell, int device, int64_t seed)
{
    value *arguments = new_list();
    if (field(cell, "sanitizer"))
        add_sanitizer(arguments, run, cell);
    add_path(arguments, run, "", text_at(cell, "program"));
    add_number(arguments, "seed", (double)seed);
    add_number(arguments, "device", device);
    add_number(arguments, "gpus", (double)length_of(gpus_of_cell(run, cell)));
    if (field(cell, "duration"))
        add_number(arguments, "duration", number_at(cell, "duration"));
    if (flag_at(cell, "loads_allocator") && field(cell, "allocator_file"))
        add_path(arguments, run, "--allocator=", text_at(cell, "allocator_file"));
    return arguments;
}

char *tool_obstacle(const struct run *run, const value *cell)
{
    if (has_text(cell, "tool", "native"))
        return NULL;
    if (!length_of(gpus_of_cell(run, cell)))
        return format("compute-sanitizer needs a GPU");
    /* It puts whole paths into LD_PRELOAD. */
    if (strchr(run->stage, ' ') && has_text(cell, "platform", "host"))
        return format("compute-sanitizer cannot run from a folder whose path holds a space");
    return NULL;
}
