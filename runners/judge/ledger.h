/* Adding up the cells of many runs, one line at a time, so that memory grows with the number of
 * distinct cells and not with the number of nights. */
#pragma once

#include "value.h"

#include <time.h>

/* Reads `runs`, each {header, path} and newest first. Returns their cells by key (cell_record.h),
 * with the host's facts, dates, evidence and replay commands. Each run gains:
 *
 *   weight                     its lines and trials
 *   not_tested                 the reasons for which cells did not run
 *   has_invalid                whether a cell was invalid before any trial
 *   device_cells               its cells that need a GPU
 *   device_answers             those of them that were verified
 *   gpu_answers                its cells that were verified with a GPU in sight
 */
value *ledger_of(const value *runs, value *problems);

/* The same, but passes from before `horizon` count only for cells that have had no trial since. */
value *ledger_since(const value *runs, time_t horizon, value *problems);
