#include "stack.h"

#include "clock.h"
#include "protocol.h"
#include "text.h"
#include "tree.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAME_LIMIT = 32, STACK_LIMIT = 12, THREADS_PER_PROCESS = 16, ATTACH_PATIENCE_SECONDS = 1 };

/* Unwinding needs only .eh_frame. The standard search might ask a debuginfod server. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static const Dwfl_Callbacks callbacks = {
    .find_elf = dwfl_linux_proc_find_elf,
    .find_debuginfo = no_debug_file,
};

/* libdw also answers with the highest module for an address above it, such as one on the stack. */
static Dwfl_Module *module_at(Dwfl *session, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(session, address);
    Dwarf_Addr end = 0;
    if (module)
        dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    return address < end ? module : NULL;
}

static char *describe_address(Dwfl *session, Dwarf_Addr address)
{
    Dwfl_Module *module = module_at(session, address);
    if (!module)
        return xasprintf("?+0x%" PRIx64, address);
    GElf_Addr bias;
    const char *file = dwfl_module_info(module, NULL, &bias, NULL, NULL, NULL, NULL, NULL);
    /* With the bias taken off, the offset is the one that addr2line and objdump expect. */
    dwfl_module_getelf(module, &bias);
    char *text = xasprintf("%s+0x%" PRIx64, base_name(file), address - bias);

    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size)
        append(&text, " ", "(%s)", name);
    return text;
}

char *frame_in_file(const char *path, uint64_t address)
{
    Dwfl *session = allocated(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    char *text = module && module_at(session, address)
                     ? describe_address(session, address)
                     : xasprintf("%s+0x%" PRIx64, base_name(path), address);
    Dwfl_Line *line = module ? dwfl_module_getsrc(module, address) : NULL;
    int number = 0;
    const char *source = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (source && number)
        append(&text, " ", "%s:%d", base_name(source), number);
    dwfl_end(session);
    return text;
}

struct walk {
    struct arena *arena;
    struct texts frames;
    bool after_witness;
    bool saw_witness;
};

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address;
    bool exact;
    if (!dwfl_frame_pc(frame, &address, &exact))
        return DWARF_CB_ABORT;
    Dwfl *session = dwfl_thread_dwfl(dwfl_frame_thread(frame));
    /* A return address points after its call, which may be in the next function. */
    AUTO_FREE char *text = describe_address(session, exact ? address : address - 1);

    /* The witness's handler, what it called and the trampoline below it are not the program's. */
    bool in_witness = starts_with(text, WITNESS_FILE);
    walk->saw_witness |= in_witness;
    /* Nor is a handler of its own the place of the fault. */
    in_witness |= walk->saw_witness && starts_with(text, FOLLOWER_FILE) && strstr(text, "(relay)");
    if (in_witness)
        walk->frames.length = 0;
    if (!in_witness && !walk->after_witness)
        PUSH(walk->arena, &walk->frames, arena_text(walk->arena, text));
    walk->after_witness = in_witness;
    return walk->frames.length < FRAME_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void stack_of_traced(struct arena *arena, struct text_lists *stacks, pid_t thread)
{
    SCRATCH_ARENA(scratch);
    struct walk walk = {.arena = scratch};
    Dwfl *session = allocated(dwfl_begin(&callbacks));
    if (dwfl_linux_proc_report(session, thread) == 0 && dwfl_report_end(session, NULL, NULL) == 0 &&
        dwfl_linux_proc_attach(session, thread, true) == 0)
        dwfl_getthread_frames(session, thread, add_frame, &walk);
    dwfl_end(session);

    const char *whole = texts_joined(scratch, walk.frames, "\n");
    FOR_EACH_AT (known, *stacks)
        if (streq(texts_joined(scratch, *known, "\n"), whole))
            return;
    struct texts kept = {0};
    FOR_EACH (frame, walk.frames)
        PUSH(arena, &kept, arena_printable(arena, frame));
    if (kept.length)
        PUSH(arena, stacks, kept);
}

/* libdw could attach by itself, but would wait for ever on a thread that is stuck in the kernel. */
static bool attach(pid_t thread)
{
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) || ptrace(PTRACE_INTERRUPT, thread, NULL, NULL))
        return false;
    for (double deadline = seconds_now() + ATTACH_PATIENCE_SECONDS; seconds_now() < deadline;) {
        int status;
        pid_t changed = waitpid(thread, &status, WNOHANG | __WALL);
        if (changed)
            return changed == thread && WIFSTOPPED(status);
        usleep(100);
    }
    return false;
}

void stack_of_thread(struct arena *arena, struct text_lists *stacks, pid_t thread)
{
    if (attach(thread))
        stack_of_traced(arena, stacks, thread);
}

void stacks_of_tree(struct arena *arena, struct text_lists *stacks)
{
    SCRATCH_ARENA(scratch);
    struct pids processes = tree_descendants(scratch);
    FOR_EACH (process, processes) {
        struct pids threads =
            numbered_entries(scratch, arena_printf(scratch, "/proc/%d/task", process));
        for (size_t i = 0; i < threads.length; i++)
            if (i < THREADS_PER_PROCESS && stacks->length < STACK_LIMIT)
                stack_of_thread(arena, stacks, threads.items[i]);
    }
}
