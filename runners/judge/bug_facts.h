/* What a bug report may say about a cell. No I/O. */
#pragma once

#include "check.h"

/* An object with `cell`, `controls`, `known_issues` and `warnings`. It leaves the site, so it holds
 * no local path, host name, log or environment. */
value *bug_facts(value *cell, const struct findings *findings);
