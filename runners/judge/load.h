/* Finding record files with one copy of each run. */
#pragma once

#include "value.h"

/* Looks at files and folders of them. Returns the runs, newest first, each as {header, path}, and
 * adds to `problems` whatever could not be read. ledger.h reads their cells. */
value *load_runs(const value *paths, value *problems);
