/* Inside the case library: the way to the supervisor. */
#pragma once

/* Sends a line of protocol.h. With no supervisor it goes to stderr. */
__attribute__((format(printf, 1, 2))) void case_report(const char *pattern, ...);

void case_report_iterations(long count);
