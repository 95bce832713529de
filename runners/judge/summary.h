/* What the cells add up to, and the exit code. No I/O. */
#pragma once

#include "protocol.h"
#include "value.h"

/* {passed, known_failures, new_failures, invalid, not_tested, unsupported, skipped}, counted in
 * cells. */
value *summary_counts(const value *cells);

/* The issues that the cells show, or that they should have shown. Each gains `seen_in` and
 * `no_longer_in`, lists of cell ids; `first_seen` and `last_seen`, driver versions; and
 * `workaround_shown_by` or `workaround_failed_in`, if one of `all_cells` tried that. */
value *summary_issues(const value *issues, const value *cells, const value *all_cells);

/* These add to `reasons` a sentence for each thing that stands in the way of an answer: the first
 * for the runs, once ledger.h has read them, the second for all the cells, merged. */
void summary_doubt_runs(const value *runs, bool whole_sweep, value *reasons);
enum exit_code summary_judge(const value *cells, value *reasons);
