/* What the cells add up to, and the exit code of a run. No I/O. */
#pragma once

#include "protocol.h"
#include "value.h"

/* {passed, known_failures, new_failures, invalid, unsupported, skipped}, counted in cells. */
value *summary_counts(const value *cells);

/* The issues that the cells show, or that they should have shown. Each gains `seen_in` and
 * `no_longer_in`, lists of cell ids. */
value *summary_issues(const value *issues, const value *cells);

/* Judges one run. `reasons` gains a sentence for each thing that keeps it from exit 0. */
enum exit_code summary_judge(const value *header, const value *cells, value *reasons);
