/* The report as one HTML page that needs no server and no network. */
#pragma once

#include "value.h"

#include <stdio.h>

/* `report` is the object that --json prints, `issues` are all the known issues, and `comparisons`
 * are verdicts on pairs of drivers, as `check --json` prints them. */
void html_write(FILE *out, const value *report, const value *issues, const value *comparisons);
