/* A report and a verdict as people read them. */
#pragma once

#include "grid.h"
#include "report.h"
#include "writer.h"

#define KNOWN_ISSUE_HEADING "Known issue: %s"

/* With `overview`, Markdown begins with that and a terminal ends with it. */
void page_report(const struct page *page, const struct report *report);
/* The same, with what matters least at the end, where it may be cut off. */
void page_answer_first(const struct page *page, const struct report *report);
void page_verdict(const struct page *page, const struct verdict *verdict);
/* For a terminal: one screen, and what --all adds to it. */
void page_verdict_in_short(const struct page *page, const struct verdict *verdict);
void page_verdict_details(const struct page *page, const struct verdict *verdict);

/* The parts, which page_report() puts together. */
void page_standings(const struct page *page, struct standings standings);
void page_changes(const struct page *page, const struct report *report);
void page_grids(const struct page *page, struct results results);
void page_numbers(const struct page *page, struct grids grids, const char *host);
void page_loops(const struct page *page, struct results results);
void page_each_loop(const struct page *page, struct results results);
void page_workloads(const struct page *page, struct results results);
void page_tests_on_driver(const struct page *page, struct results results);
void page_memory(const struct page *page, struct results results);
void page_as_is(const struct page *page, struct results results);
void page_workarounds(const struct page *page, struct workarounds workarounds);
void page_advice(const struct page *page, struct advices advices);
void page_findings(const struct page *page, const struct report *report);
void page_new_failures(const struct page *page, const struct report *report);
void page_night(const struct page *page, const struct night *night);
void page_answer(const struct page *page, const struct report *report);
void page_caveats(const struct page *page, const struct report *report);
void page_runs(const struct page *page, const struct report *report);
/* The allocator settings of the user's shell that the runs left out, and how to test them. */
void page_unused_variables(const struct page *page, const struct report *report);

/* A line for each comparison that makes the night red, or has no answer. */
void page_night_in_short(const struct page *page, const struct night *night);
void page_failure(const struct page *page, const struct result *result,
                  const struct outcome_count *outcome, bool several_hosts);
void page_verdict_summary(const struct page *page, const struct verdict *verdict);
/* Those that would accept its regressions. */
void page_entries(const struct page *page, const struct verdict *verdict,
                  struct acceptances accepted);
void page_pair(const struct page *page, const struct verdict *verdict, const struct pair *pair);

/* Whether the sections about a workload's processes show it. */
bool is_worth_details(const struct result *result);
/* "New 0, worse 1, ..." */
const char *state_counts(const struct page *page, const struct comparison *comparison);
/* In as many tables as the writer's width asks for. `entry_for` gets no NULL. */
void page_blocks(const struct page *page, struct rows rows, struct columns columns,
                 struct entry (*entry_for)(const struct page *page, const struct row *row,
                                           const struct result *result));
