#include "survey.h"

#include "classify.h"
#include "environment.h"
#include "hash.h"
#include "process.h"
#include "protocol.h"
#include "text.h"

#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    PROBE_SECONDS = 120,
    /* The driver creates contexts one at a time, so more trials at once are no faster. */
    SLOTS_PER_GPU = 4,
    /* A context and a case's buffers take about half of this. */
    MIB_PER_SLOT = 1536,
    ERROR_STUB = 34,
    ERROR_NO_DEVICE = 100,
};

static void probe(const struct run *run, const value *settings, const char *spare_folder,
                  struct observation *seen)
{
    OWNED char *program = run_path(run, "bin/allocmatrix-probe");
    HELD value *arguments = new_list();
    push(arguments, new_text(program));
    HELD value *environment = environment_with(settings);
    /* Container runtimes and clusters often make the installed driver known in this way. */
    const char *callers = getenv("LD_LIBRARY_PATH");
    if (callers)
        set(environment, "LD_LIBRARY_PATH", new_text(callers));
    process_observe(&(struct launch){.arguments = arguments,
                                     .environment = environment,
                                     .spare_folder = spare_folder,
                                     .timeout = PROBE_SECONDS},
                    seen);
    if (!field(seen->facts, "glibc")) {
        OWNED char *log = observation_log(seen);
        die(EXIT_NO_ANSWER, "%s does not run on this host, which needs glibc 2.28 or later: %s%s",
            program, text_at(seen->result, "message"), log);
    }
}

static int gpu_number(const struct observation *seen, const char *name, int index)
{
    OWNED char *key = format("%s %d", name, index);
    return (int)integer_at(seen->metrics, key);
}

static value *describe_gpu(const struct observation *seen, int index)
{
    value *gpu = new_object();
    OWNED char *key = format("name %d", index);
    set_text(gpu, "name", text_at(seen->facts, key));
    static const char *const features[] = {"memory-pools", "host-register"};
    for (size_t i = 0; i < COUNT(features); i++)
        set_flag(gpu, features[i], gpu_number(seen, features[i], index));

    int error = gpu_number(seen, "error", index);
    int free_mib = gpu_number(seen, "free_mib", index);
    int most = gpu_number(seen, "exclusive", index) ? 1 : SLOTS_PER_GPU;
    int slots = free_mib / MIB_PER_SLOT < most ? free_mib / MIB_PER_SLOT : most;
    set_integer(gpu, "slots", slots);
    if (!slots) {
        OWNED char *problem =
            error ? format("GPU %d gives error %d when a context is created", index, error)
                  : format("GPU %d has %d MiB free, and %d are needed", index, free_mib,
                           MIB_PER_SLOT);
        set_text(gpu, "problem", problem);
    }
    return gpu;
}

static value *gpus_seen(const struct observation *seen)
{
    value *gpus = new_list();
    for (int index = 0; index < integer_at(seen->metrics, "count"); index++)
        push(gpus, describe_gpu(seen, index));
    return gpus;
}

static bool pci_field_is(const char *device, const char *name, const char *prefix)
{
    OWNED char *path = format("%s/%s", device, name);
    OWNED char *contents = read_file(path);
    return contents && starts_with(contents, prefix);
}

static bool hardware_present(void)
{
    const char *visible = getenv(VISIBLE_DEVICES);
    if (visible && (!*visible || *visible == '-'))
        return false; /* hidden on purpose */
    glob_t found;
    bool present = glob("/dev/nvidia[0-9]*", 0, NULL, &found) == 0;
    globfree(&found);
    /* With the module loaded and no device node, this is a container that was given no GPU. */
    if (present || access("/proc/driver/nvidia", F_OK) == 0)
        return present;
    if (glob("/sys/bus/pci/devices/*", 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            present |= pci_field_is(found.gl_pathv[i], "vendor", "0x10de") &&
                       pci_field_is(found.gl_pathv[i], "class", "0x03");
    globfree(&found);
    return present;
}

static bool driver_installed(const struct observation *seen)
{
    return field(seen->facts, "libcuda") && integer_at(seen->metrics, "error") != ERROR_STUB;
}

/* Why a GPU that is there cannot be used; NULL if one works or there is none. */
static char *gpu_problem(const struct observation *seen, const value *gpus)
{
    int error = (int)integer_at(seen->metrics, "error");
    if (seen->timed_out)
        return format("the installed driver did not answer in %d s", PROBE_SECONDS);
    if (seen->fatal_signal) {
        OWNED char *name = signal_name(seen->fatal_signal);
        return format("the installed driver dies of %s under glibc's allocator", name);
    }
    if (!driver_installed(seen))
        return hardware_present() ? format("the loader finds no driver library (libcuda.so.1)")
                                  : NULL;
    if (seen->exit_code)
        return format("the installed libcuda.so.1 is not a whole driver");
    if (!length_of(gpus))
        return (error && error != ERROR_NO_DEVICE) || hardware_present()
                   ? format("the installed driver finds no GPU: cuInit returns %d", error)
                   : NULL;
    EACH (gpu, gpus)
        if (integer_at(gpu, "slots"))
            return NULL;
    return format("%s", text_at(item_at(gpus, 0), "problem"));
}

static char *kernel_module_version(void)
{
    OWNED char *text = read_file("/proc/driver/nvidia/version");
    if (!text)
        text = read_file("/sys/module/nvidia/version");
    for (char *rest = text; rest;) {
        const char *word = strsep(&rest, " \n");
        if (strspn(word, "0123456789") >= 3 && strchr(word, '.'))
            return format("%s", word);
    }
    return NULL;
}

static char *distribution(void)
{
    OWNED char *text = read_file("/etc/os-release");
    const char *name = text ? strstr(text, "PRETTY_NAME=") : NULL;
    if (!name)
        return NULL;
    name += strlen("PRETTY_NAME=");
    name += *name == '"';
    return format("%.*s", (int)strcspn(name, "\"\n"), name);
}

static void add_platform(value *header, const struct observation *seen)
{
    struct utsname system;
    uname(&system);
    OWNED char *module = kernel_module_version();
    OWNED char *os = distribution();
    set_text(header, "hostname", system.nodename);
    set_text(header, "os", os);
    set_text(header, "architecture", system.machine);
    set_integer(header, "page_size", sysconf(_SC_PAGESIZE));
    set_text(header, "glibc", text_at(seen->facts, "glibc"));
    set_text(header, "kernel_module", module);
}

static void add_driver(const struct run *run, value *header, const char *name, const char *libcuda)
{
    OWNED char *path = run_path(run, libcuda);
    OWNED char *folder = folder_of(path);
    OWNED char *real = run_real_path(run, libcuda);
    OWNED char *hash = hash_of_file(path);
    value *driver = object_at(object_at(header, "drivers"), name);
    set_text(driver, "folder", folder);
    set_text(driver, "libcuda", real);
    set_text(driver, "version", driver_version_of(real ? real : ""));
    set_text(driver, "hash", hash);
}

void survey_host(const struct run *run, value *header, const char *spare_folder)
{
    struct observation seen;
    probe(run, NULL, spare_folder, &seen);
    add_platform(header, &seen);
    value *gpus = gpus_seen(&seen);
    OWNED char *problem = gpu_problem(&seen, gpus);
    set(header, "gpus", gpus);
    set_text(header, "gpu_state", problem ? "broken" : length_of(gpus) ? "working" : "absent");
    set_text(header, "gpu_problem", problem);
    if (integer_at(seen.metrics, "test_double"))
        set_flag(header, "test_double", true);
    if (driver_installed(&seen))
        add_driver(run, header, "installed", text_at(seen.facts, "libcuda"));
    observation_release(&seen);

    EACH_FIELD (driver, field(run->plan, "drivers"))
        add_driver(run, header, KEY(driver), text_of(VALUE(driver)));

    EACH (selection, field(run->plan, "device_selections")) {
        if (!has_text(header, "gpu_state", "working"))
            break;
        HELD value *settings = new_object();
        set(settings, VISIBLE_DEVICES, shared(selection));
        probe(run, settings, spare_folder, &seen);
        set(object_at(header, "gpus_by_selection"), text_of(selection), gpus_seen(&seen));
        observation_release(&seen);
    }
}

value *gpus_of_cell(const struct run *run, const value *cell)
{
    value *selection = field(field(cell, "settings"), VISIBLE_DEVICES);
    return selection ? field(field(run->header, "gpus_by_selection"), text_of(selection))
                     : field(run->header, "gpus");
}
