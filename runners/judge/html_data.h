/* What the HTML page shows, in the compact form that html/data.js reads. No I/O. */
#pragma once

#include "value.h"

/* An object of lists: `notes`, `standings`, `issues`, `comparisons`, `cells` and `parts`. */
value *html_data(const value *report, const value *issues);
