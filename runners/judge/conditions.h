/* The conditions under which a cell ran: its fingerprint, part by part and by name. No I/O. */
#pragma once

#include "value.h"

/* Adds to `differing` the names of the conditions in which the cells differ. With `axis`, it leaves
 * out those that come with another value on that axis. */
void conditions_compare(const value *one, const value *other, const char *axis, value *differing);

/* The names of the conditions that the cell has. */
void conditions_list(const value *cell, value *names);

/* Equal for cells of the same kind of host, whatever their value on `axis`. */
char *site_of(const value *cell, const char *axis);

/* Whether its driver library ran on that driver's own kernel module. */
bool has_own_module(const value *cell);
