#include "audits.h"

#include "labels.h"
#include "text.h"

static void add_note(struct arena *arena, struct audit_notes *notes, struct audit_note note,
                     const char *name)
{
    struct audit_note *same = NULL;
    FOR_EACH_AT (it, *notes)
        if (streq(it->kind, note.kind) && streq(it->library, note.library) &&
            streq(it->known_issue, note.known_issue) && streq(it->why, note.why))
            same = it;
    if (!same) {
        PUSH(arena, notes, note);
        same = &notes->items[notes->length - 1];
    }
    texts_add_once(arena, &same->cases, name);
}

static void add_findings(struct arena *arena, struct driver_audit *audit, struct results results,
                         bool are_known)
{
    FOR_EACH (result, results) {
        FOR_EACH_AT (it, result->findings) {
            const char *kind = finding_kind_names[it->kind];
            struct audit_note note = {kind ? kind : "a finding", it->in_program ? "" : it->library,
                                      it->known_issue, .why = ""};
            if ((*it->known_issue != '\0') == are_known)
                add_note(arena, &audit->findings, note, case_label(arena, result));
        }
    }
}

static bool is_about_cuda(const char *kind)
{
    return streq(kind, finding_kind_names[FREED_WHILE_REGISTERED]) ||
           streq(kind, finding_kind_names[CALL_DURING_EXIT]);
}

static struct driver_audit audit_of(struct arena *arena, struct results results)
{
    struct driver_audit audit = {.example = results.items[0]};
    struct_init(&audit_coverage_schema, &audit.sum);
    FOR_EACH (result, results) {
        if (!*result->audit.guards)
            continue;
        const char *name = case_label(arena, result);
        /* A case that skips does so before its end, and perhaps before its first CUDA call. */
        if (result_has_answer(result))
            texts_add_once(arena, &audit.cases, name);
        audit_coverage_add(arena, &audit.sum, &result->audit);
        FOR_EACH_AT (it, result->audit.not_run)
            if (result->kind != KIND_CONTROL || !is_about_cuda(it->name))
                add_note(arena, &audit.not_run,
                         (struct audit_note){it->name, "", "", .why = it->value ? it->value : ""},
                         name);
    }
    FOR_EACH (result, results)
        if (!texts_have(audit.cases, case_label(arena, result)))
            texts_add_once(arena, &audit.cases_left_out, case_label(arena, result));
    add_findings(arena, &audit, results, false);
    add_findings(arena, &audit, results, true);
    return audit;
}

struct driver_audits audits_by_driver(struct arena *arena, struct results results)
{
    SCRATCH_ARENA(scratch);
    struct map groups = {0};
    FOR_EACH (result, results) {
        if (!cell_is_audited(&result->cell) || result->superseded ||
            (result->older && !result->findings.length))
            continue;
        const char *key = arena_printf(scratch, "%s %s", host_order(scratch, result),
                                       driver_label(scratch, result));
        struct results *group = MAP_AT(scratch, &groups, key, struct results);
        PUSH(scratch, group, result);
    }
    map_sort(&groups);
    struct driver_audits audits = {0};
    FOR_EACH_VALUE (const struct results, group, groups) {
        struct driver_audit audit = audit_of(arena, *group);
        if (audit.cases.length)
            PUSH(arena, &audits, audit);
    }
    return audits;
}

int guarded_percent(const struct audit_coverage *coverage)
{
    int64_t part = coverage->guarded;
    int64_t whole = coverage->blocks;
    return whole > 0 && part >= 0 && part <= whole ? (int)(100 * (long double)part / whole) : 0;
}
