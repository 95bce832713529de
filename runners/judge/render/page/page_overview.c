#include "overview.h"

#include "cause_words.h"
#include "labels.h"
#include "metrics.h"
#include "page.h"
#include "text.h"

#include <ctype.h>
#include <math.h>

enum { NAME_LENGTH = 80, NUMBERS_IN_A_SQUARE = 6, NAMED_HOSTS = 4 };

struct overview overview_of(struct arena *arena, const struct report *report, size_t room)
{
    return (struct overview){.report = report,
                             .upgrades = upgrades_of(arena, report),
                             .footprints = footprints_of(arena, report->findings.results),
                             .room = room};
}

const char *driver_page(struct arena *arena, const struct result *result)
{
    const char *driver =
        *result->libcuda_version ? result->libcuda_version : result->cell.axis[AXIS_DRIVER];
    const char *title = arena_printf(arena, "%s %s",
                                     cell_lacks(&result->cell, AXIS_DRIVER)
                                         ? "no-cuda"
                                         : arena_printf(arena, "driver %s", driver),
                                     system_label(arena, result));
    char slug[NAME_LENGTH + 1] = "";
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)title; *at && length < NAME_LENGTH; at++)
        if (isalnum(*at) || *at == '.')
            slug[length++] = (char)tolower(*at);
        else if (slug[length - 1] != '-')
            slug[length++] = '-';
    return arena_printf(arena, DETAILS "/%s", slug);
}

/* How many of `count` things are shown, if there is room for one in every `rows_each` rows. */
static size_t fitting(const struct overview *overview, size_t count, size_t rows_each)
{
    size_t room = overview->room / rows_each ? overview->room / rows_each : 1;
    return overview->room && room < count ? room : count;
}

static size_t first_driver(const struct overview *overview)
{
    size_t count = overview->report->grid.drivers.length;
    return count - fitting(overview, count, 4);
}

static void write_left_out(const struct page *page, const struct overview *overview,
                           const char *what)
{
    if (overview->is_published)
        page_sentence(page,
                      ENTRIES({.text = arena_printf(page->arena, "Not shown: %s. See ", what)},
                              {.text = "the full page", .address = WHOLE_OVERVIEW ".md"},
                              {.text = "."}));
    else
        PARAGRAPH(page, "Not shown: %s. --all lists them.", what);
}

static void write_origin(const struct page *page, const struct report *report)
{
    struct arena *arena = page->arena;
    struct texts gpus = {0};
    struct texts modules = {0};
    struct map days = {0};
    FOR_EACH (result, report->findings.results) {
        texts_add_once(arena, &gpus, *result->host_gpu ? result->host_gpu : "a host with no GPU");
        if (*result->host.kernel_module)
            texts_add_once(arena, &modules, result->host.kernel_module);
        map_add(arena, &days, day_of(arena, result->date));
    }
    map_sort(&days);
    const char *text = arena_printf(arena, "Measured on %s", some_of(arena, gpus, NAMED_HOSTS));
    if (modules.length)
        arena_append(arena, &text, ", ", "kernel module %s", some_of(arena, modules, NAMED_HOSTS));
    arena_append(arena, &text, ", ", "%s", days.items[0].key);
    if (days.length > 1)
        arena_append(arena, &text, " ", "to %s", days.items[days.length - 1].key);
    PARAGRAPH(page, "%s.", text);
}

/* What the squares that were written call for below them. */
struct legend {
    bool has[SUPPORT_NO + 1];
    bool *has_note;
    bool has_star;
};

static struct entry square_entry(const struct page *page, const struct overview *overview,
                                 const struct square *square, struct legend *legend)
{
    struct arena *arena = page->arena;
    enum support support = square_support(square);
    legend->has[support] = true;
    const char *numbers = "";
    for (size_t i = 0; i < square->notes.length; i++) {
        bool is_cut = overview->room && i == NUMBERS_IN_A_SQUARE;
        arena_append(arena, &numbers, ",", "%s",
                     is_cut ? "..." : arena_printf(arena, "%zu", square->notes.items[i]));
        if (is_cut)
            break;
        legend->has_note[square->notes.items[i] - 1] = true;
    }
    struct entry entry = {.text = support_words[support], .is_strong = support >= SUPPORT_YES};
    if (square->standing && overview->is_published)
        entry.address = arena_printf(arena, "%s.md", driver_page(arena, square->standing->newest));
    if (*numbers)
        entry_append(arena, &entry, arena_printf(arena, " (%s)", numbers), NULL);
    return entry;
}

static void write_squares(const struct page *page, const struct overview *overview, size_t rows,
                          struct legend *legend)
{
    struct arena *arena = page->arena;
    const struct support_grid *grid = &overview->report->grid;
    struct table table = {0};
    PUSH(arena, &table, {.text = "allocator"});
    PUSH(arena, &table, {.text = "system"});
    for (size_t i = first_driver(overview); i < grid->drivers.length; i++) {
        const struct driver_column *driver = &grid->drivers.items[i];
        legend->has_star |= driver->user_mode_only;
        PUSH(arena, &table,
             {.text =
                  arena_printf(arena, "%s%s", driver->version, driver->user_mode_only ? "*" : "")});
    }
    table.columns = table.length;
    for (const struct build_row *row = grid->rows.items; row < grid->rows.items + rows; row++) {
        table_add_row(page, &table, KEYS(row->label, row->system));
        for (size_t i = first_driver(overview); i < grid->drivers.length; i++)
            PUSH(arena, &table, square_entry(page, overview, &row->squares[i], legend));
    }
    page_table(page, &table);
}

static void write_key(const struct page *page, const struct support_grid *grid,
                      const struct legend *legend)
{
    const char *key = "";
    for (enum support support = SUPPORT_NO; support > SUPPORT_NOT_TESTED; support--)
        if (legend->has[support])
            arena_append(page->arena, &key, " ", "\"%s\": %s", support_words[support],
                         support_meanings[support]);
    if (*key)
        PARAGRAPH(page, "%s", key);
    key = "";
    if (legend->has_star)
        arena_append(page->arena, &key, " ",
                     "* The driver's library only: its kernel module was not tested.");
    if (grid->refused.length)
        arena_append(page->arena, &key, " ", "CUDA refused to start with driver %s.",
                     some_of(page->arena, grid->refused, NAMED_HOSTS));
    if (*key)
        PARAGRAPH(page, "%s", key);
}

static void write_note(const struct page *page, const struct overview *overview, const char *mark,
                       const struct note *note)
{
    struct entry entry = {.text = arena_printf(page->arena, "%s%s", mark, note->problem)};
    if (*note->workaround) {
        entry_append(page->arena, &entry, " ", NULL);
        entry_append(page->arena, &entry, note->workaround, NULL)->is_strong = true;
    }
    if (overview->is_published) {
        const char *heading = arena_printf(page->arena, KNOWN_ISSUE_HEADING, note->known_issue);
        entry_append(page->arena, &entry, " ", NULL);
        entry_append(page->arena, &entry, "Details",
                     *note->known_issue ? heading_address(page, heading) : page->findings_at);
    }
    page->writer->sentence(page->out, &entry, true);
}

static const char *rows_left_out(struct arena *arena, const struct support_grid *grid, size_t rows)
{
    if (rows == grid->rows.length)
        return "";
    int64_t failing = 0;
    for (const struct build_row *row = grid->rows.items + rows;
         row < grid->rows.items + grid->rows.length; row++) {
        bool fails = false;
        for (size_t i = 0; i < grid->drivers.length; i++)
            fails |= square_support(&row->squares[i]) == SUPPORT_NO;
        failing += fails;
    }
    return arena_printf(arena, "%s of other builds and settings%s",
                        plural(arena, (int64_t)(grid->rows.length - rows), "row"),
                        failing ? arena_printf(arena, ", %d with a \"no\"", (int)failing) : "");
}

const char *why_no_grid(struct arena *arena, const struct report *report)
{
    struct texts refused = report->grid.refused;
    bool any_native = false;
    FOR_EACH (result, report->findings.results)
        any_native |= !cell_is_audited(&result->cell);
    if (!any_native)
        return "No answer: only the audit ran, and it changes the process. "
               "Run without --tool audit.";
    if (refused.length)
        return arena_printf(arena, "No answer: CUDA refused to start with driver %s.",
                            some_of(arena, refused, NAMED_HOSTS));
    return "No answer: none of these tests ran with an NVIDIA driver. If the host has none, add "
           "--driver 'compat-*' to `run`, which downloads its library.";
}

void page_preloading(const struct page *page, const struct overview *overview)
{
    struct arena *arena = page->arena;
    const struct support_grid *grid = &overview->report->grid;
    if (!overview->report->findings.results.length)
        return;
    HEADING(page, 1, "Can I preload this allocator on this driver?");
    if (!grid->rows.length) {
        PARAGRAPH(page, "%s", why_no_grid(arena, overview->report));
        return;
    }
    write_origin(page, overview->report);
    size_t rows = overview->room ? fitting(overview, grid->main_rows, 1) : grid->rows.length;
    struct legend legend = {.has_note = arena_alloc(arena, grid->notes.length + 1)};
    write_squares(page, overview, rows, &legend);
    write_key(page, grid, &legend);
    size_t wanted = 0;
    for (size_t i = 0; i < grid->notes.length; i++) {
        wanted += legend.has_note[i];
        if (legend.has_note[i] && fitting(overview, wanted, 1) == wanted)
            write_note(page, overview, arena_printf(arena, "(%zu) ", i + 1), &grid->notes.items[i]);
    }
    const char *left_out = rows_left_out(arena, grid, rows);
    if (first_driver(overview))
        arena_append(arena, &left_out, "; ", "%s",
                     plural(arena, (int64_t)first_driver(overview), "older driver"));
    if (fitting(overview, wanted, 1) < wanted)
        arena_append(arena, &left_out, "; ", "%s",
                     plural(arena, (int64_t)(wanted - fitting(overview, wanted, 1)), "note"));
    if (*left_out)
        write_left_out(page, overview, left_out);
}

void page_to_avoid(const struct page *page, const struct overview *overview)
{
    struct notes general = overview->report->grid.general;
    if (!general.length)
        return;
    HEADING(page, 2, "Avoid these under any allocator");
    PARAGRAPH(page, "They go wrong with glibc's own malloc too, so they count against no build.");
    size_t shown = fitting(overview, general.length, 2);
    for (size_t i = 0; i < shown; i++)
        write_note(page, overview, "", &general.items[i]);
    if (shown < general.length)
        write_left_out(page, overview,
                       arena_printf(page->arena, "%zu more", general.length - shown));
}

void page_upgrades(const struct page *page, const struct overview *overview)
{
    struct arena *arena = page->arena;
    struct upgrades upgrades = overview->upgrades;
    if (!upgrades.length)
        return;
    HEADING(page, 1, "What changes if I upgrade the driver?");
    /* The last are those between the newest drivers. */
    size_t first = upgrades.length - fitting(overview, upgrades.length, 2);
    const struct upgrade *last = &upgrades.items[upgrades.length - 1];
    for (const struct upgrade *upgrade = upgrades.items + first; upgrade <= last; upgrade++) {
        const char *verdict =
            streq(upgrade->verdict, "no-regression") ? "no regression" : upgrade->verdict;
        struct entry entry = {.text =
                                  arena_printf(arena, "%s to %s%s: %s.", upgrade->from, upgrade->to,
                                               upgrade->user_mode_only ? "*" : "", verdict),
                              .is_strong = true};
        entry_append(arena, &entry, arena_printf(arena, " %s", upgrade->sentences), NULL);
        page->writer->sentence(page->out, &entry, true);
    }
    if (first)
        write_left_out(page, overview, plural(arena, (int64_t)first, "older upgrade"));
    PARAGRAPH(page, "A cell is one case under one build and CUDA version. These verdicts cover all "
                    "builds. To get one for yours, with what to run next:");
    page_detail(
        page, arena_printf(arena, "./allocmatrix check --from %s --to %s%s --allocator NAME",
                           last->from, last->to, last->user_mode_only ? " --user-mode-only" : ""));
}

struct footprints shown_footprints(const struct overview *overview)
{
    struct footprints footprints = overview->footprints;
    footprints.length = fitting(overview, footprints.length, 2);
    return footprints;
}

/* "Start-up: 258 to 286 ms, and 258 with glibc. That is ..." */
static void write_range(const struct page *page, struct footprints footprints,
                        enum footprint_part part)
{
    const struct footprint_measure *measure = &footprint_measures[part];
    double least = INFINITY;
    double most = -INFINITY;
    const char *glibc = "";
    FOR_EACH_AT (footprint, footprints) {
        if (!footprint->samples[part])
            continue;
        least = fmin(least, footprint->medians[part]);
        most = fmax(most, footprint->medians[part]);
        if (footprint->is_glibc)
            glibc = arena_printf(page->arena, ", and %.0f with glibc", footprint->medians[part]);
    }
    struct entry entry = {.text = arena_printf(page->arena, "%s:", measure->title),
                          .is_strong = true};
    entry_append(page->arena, &entry,
                 least < most ? arena_printf(page->arena, " %.0f to %.0f %s%s.", least, most,
                                             measure->unit, glibc)
                              : arena_printf(page->arena, " %.0f %s.", most, measure->unit),
                 NULL);
    entry_append(page->arena, &entry, arena_printf(page->arena, " That is %s.", measure->meaning),
                 NULL);
    page->writer->sentence(page->out, &entry, true);
}

void page_footprints(const struct page *page, const struct overview *overview)
{
    struct arena *arena = page->arena;
    struct footprints footprints = shown_footprints(overview);
    size_t count = overview->footprints.length;
    if (!count)
        return;
    HEADING(page, 1, "What does each allocator do to memory and start-up?");
    struct table table = {0};
    PUSH(arena, &table, {.text = "allocator"});
    for (enum footprint_part part = 0; part < FOOTPRINT_PARTS; part++) {
        const struct footprint_measure *measure = &footprint_measures[part];
        if (!footprints_have(footprints, part))
            continue;
        PUSH(arena, &table, {.text = arena_printf(arena, "%s, %s", measure->title, measure->unit)});
        write_range(page, footprints, part);
    }
    if (overview->plot)
        fprintf(page->out, "\n![The table below, as bars](%s)\n", overview->plot);
    table.columns = table.length;
    bool has_doubts = false;
    bool is_adjusted = false;
    FOR_EACH_AT (footprint, footprints) {
        is_adjusted |= footprint->is_glibc && footprint->samples[FOOTPRINT_START_UP];
        PUSH(arena, &table, {.text = footprint->label});
        for (enum footprint_part part = 0; part < FOOTPRINT_PARTS; part++) {
            has_doubts |= footprint_is_doubtful(footprint, part);
            if (footprints_have(footprints, part))
                PUSH(arena, &table, {.text = footprint_text(arena, footprint, part)});
        }
    }
    page_table(page, &table);
    const struct result *example = footprints.example;
    PARAGRAPH(page, "Medians, with %s%s on %s.%s%s",
              *example->libcuda_version ? "driver " : "no CUDA", example->libcuda_version,
              example->host_label,
              is_adjusted ? " Start-up times are adjusted for the host's load in each run." : "",
              has_doubts ? arena_printf(arena,
                                        " A number with a ? has fewer than %d samples, or is a "
                                        "time from a run without glibc.",
                                        FEWEST_SAMPLES)
                         : "");
    if (footprints.length < count)
        write_left_out(page, overview, plural(arena, (int64_t)(count - footprints.length), "row"));
}

void page_overview(const struct page *page, const struct overview *overview)
{
    page_preloading(page, overview);
    page_to_avoid(page, overview);
    page_upgrades(page, overview);
    page_footprints(page, overview);
}
