#include "published_pages.h"

#include "files.h"
#include "footprint_plot.h"
#include "markdown_parts.h"
#include "page/overview.h"
#include "page/page.h"
#include "page/page_audit.h"
#include "page/page_audited_drivers.h"
#include "text.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#define FINDINGS DETAILS "/findings"
#define INDEX DETAILS "/index"
#define AUDIT DETAILS "/audit"
#define PLOT DETAILS "/memory.svg"

/* GitHub cuts a page at 500 KiB. This leaves room for links to grow in the subfolder. */
enum { PAGE_BYTES = 256 * 1024 };
/* The front page, without its title and a link to a second part. */
enum { FRONT_BYTES = 16000 - 200 };

struct site {
    struct arena *arena;
    const char *folder;
    struct map written; /* paths below `folder` */
    /* The page that is being written. */
    char *text;
    size_t length;
};

static struct page begin_page(struct site *site, struct arena *arena)
{
    struct page page = markdown_page(allocated(open_memstream(&site->text, &site->length)), arena);
    page.findings_at = FINDINGS ".md";
    return page;
}

static const char *path_of_part(struct arena *arena, const char *name, size_t index)
{
    return index ? arena_printf(arena, DETAILS "/%s_%zu.md", base_name(name), index + 1)
                 : arena_printf(arena, "%s.md", name);
}

/* A page that is too long goes on in further files. */
static void end_page(struct site *site, const struct page *page, const char *name, size_t limit)
{
    struct arena *arena = page->arena;
    fclose(page->out);
    struct texts parts = markdown_parts(arena, site->text, limit);
    free(site->text);
    for (size_t i = 0; i < parts.length; i++) {
        const char *path = path_of_part(arena, name, i);
        bool is_detail = starts_with(path, DETAILS "/");
        const char *onward =
            i + 1 < parts.length
                ? arena_printf(arena, "\n**[Continued in part %zu of %zu](%s)**\n", i + 2,
                               parts.length, path_of_part(arena, name, i + 1))
                : "";
        const char *text = arena_printf(arena, MARKDOWN_TITLE "%s%s%s%s%s",
                                        is_detail ? "\n[Back to the overview](README.md)\n" : "",
                                        onward, i ? "\n" : "", parts.items[i], onward);
        write_file(arena_printf(arena, "%s/%s", site->folder, path),
                   is_detail ? markdown_one_folder_down(arena, text) : text);
        map_add(site->arena, &site->written, path);
    }
}

/* What one driver on one system has, of all hosts. */
struct driver_details {
    const struct grid *first;
    struct results results;
    struct standings standings;
};

/* Writes a page for each driver on each system. Returns the table that links to them. */
static struct table write_driver_pages(struct site *site, const struct report *report)
{
    struct arena *arena = site->arena;
    struct map pages = {0};
    struct grids grids = grids_of(arena, report->findings.results);
    FOR_EACH (grid, grids) {
        struct driver_details *details = MAP_AT(
            arena, &pages, driver_page(arena, grid->results.items[0]), struct driver_details);
        details->first = details->first ? details->first : grid;
        FOR_EACH (result, grid->results)
            PUSH(arena, &details->results, result);
    }
    FOR_EACH_AT (standing, report->standings) {
        struct driver_details *details = map_get(&pages, driver_page(arena, standing->newest));
        if (details)
            PUSH(arena, &details->standings, *standing);
    }
    struct table links = {.columns = 2};
    PUSH(arena, &links, {.text = "every cell of"});
    PUSH(arena, &links, {.text = "on"});
    FOR_EACH_AT (entry, pages) {
        SCRATCH_ARENA(scratch);
        const struct driver_details *details = entry->value;
        struct page page = begin_page(site, scratch);
        page_standings(&page, details->standings);
        page_audit_coverage(&page, details->results);
        page_grids(&page, details->results);
        page_each_loop(&page, details->results);
        page_tests_on_driver(&page, details->results);
        page_workloads(&page, details->results);
        end_page(site, &page, entry->key, PAGE_BYTES);
        PUSH(arena, &links,
             {.text = details->first->title, .address = path_of_part(arena, entry->key, 0)});
        PUSH(arena, &links, {.text = system_label(arena, details->results.items[0])});
    }
    return links;
}

static void write_plot(struct site *site, const struct overview *overview)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    FILE *out = allocated(open_memstream(&text, &length));
    write_footprint_plot(out, shown_footprints(overview));
    fclose(out);
    write_file(arena_printf(site->arena, "%s/" PLOT, site->folder), text);
    map_add(site->arena, &site->written, PLOT);
}

static struct page front_page(struct site *site, const struct overview *overview)
{
    struct page page = begin_page(site, site->arena);
    int64_t unexplained = overview->report->counts.of[CELLS_NEW_FAILURES];
    if (unexplained)
        page_sentence(
            &page, ENTRIES({.text = arena_printf(site->arena,
                                                 "Failing tests that no known issue explains: %d. ",
                                                 (int)unexplained)},
                           {.text = "See them", .address = FINDINGS ".md"}, {.text = "."}));
    page_overview(&page, overview);
    HEADING(&page, 1, "More");
    page_sentence(
        &page,
        ENTRIES(
            {.text = "Every build and setting", .address = WHOLE_OVERVIEW ".md"}, {.text = "; "},
            {.text = "failures, known issues and skipped tests", .address = FINDINGS ".md"},
            {.text = "; "}, {.text = "every test, by driver and system", .address = INDEX ".md"},
            {.text = ". index.html has all of it, and opens from a checkout."}));
    if (overview->report->audits.length)
        page_sentence(&page, ENTRIES({.text = "What the audit watched and found on each driver",
                                      .address = AUDIT ".md"},
                                     {.text = "."}));
    fflush(page.out);
    return page;
}

/* It shows less until it fits. */
static void write_front_page(struct site *site, struct overview overview)
{
    overview.room = USUAL_ROOM;
    overview.plot = overview.footprints.length ? PLOT : NULL;
    struct page page = front_page(site, &overview);
    while (site->length > FRONT_BYTES && overview.room > 1) {
        fclose(page.out);
        free(site->text);
        overview.room--;
        page = front_page(site, &overview);
    }
    end_page(site, &page, "README", FRONT_BYTES);
    if (overview.plot)
        write_plot(site, &overview);
}

static void remove_stale(const struct site *site)
{
    DIR *folder = opendir(arena_printf(site->arena, "%s/" DETAILS, site->folder));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *page = arena_printf(site->arena, DETAILS "/%s", entry->d_name);
        const char *path = arena_printf(site->arena, "%s/%s", site->folder, page);
        AUTO_FREE char *text = map_get(&site->written, page) ? NULL : read_file(path);
        if (text && (starts_with(text, MARKDOWN_TITLE "\n[Back to the overview]") ||
                     starts_with(text, PLOT_START)))
            unlink(path);
    }
    closedir(folder);
}

void write_published_pages(const char *folder, const struct report *report)
{
    SCRATCH_ARENA(arena);
    struct site site = {.arena = arena, .folder = folder};
    make_folders(arena_printf(arena, "%s/" DETAILS, folder));
    struct table links = write_driver_pages(&site, report);

    struct page page = begin_page(&site, arena);
    page_new_failures(&page, report);
    page_findings(&page, report);
    end_page(&site, &page, FINDINGS, PAGE_BYTES);

    if (report->audits.length) {
        page = begin_page(&site, arena);
        page_audited_drivers(&page, report->audits);
        end_page(&site, &page, AUDIT, PAGE_BYTES);
    }

    page = begin_page(&site, arena);
    page_answer(&page, report);
    page_table(&page, &links);
    page_changes(&page, report);
    HEADING(&page, 1, "Runs");
    page_runs(&page, report);
    end_page(&site, &page, INDEX, PAGE_BYTES);

    struct overview overview = overview_of(arena, report, 0);
    overview.is_published = true;
    page = begin_page(&site, arena);
    page_overview(&page, &overview);
    end_page(&site, &page, WHOLE_OVERVIEW, PAGE_BYTES);

    write_front_page(&site, overview);
    remove_stale(&site);
}
