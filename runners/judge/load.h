/* Finding record files and reading each run once. */
#pragma once

#include "value.h"

/* Reads files and folders of them. Returns the runs, newest first, each as {header, cells, path},
 * and adds to `problems` whatever could not be read. */
value *load_runs(const value *paths, value *problems);
