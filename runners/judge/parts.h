/* Runs that are parts of one sweep: several hosts, and the shards of each. No I/O. */
#pragma once

#include "value.h"

/* "nvidia-580, shard 2/4"; "" for a run that is no part of anything. */
char *part_name(const value *part);

/* Equal for the shards that one host's sweep was cut into. */
char *part_family(const value *part);

/* The names of the parts that never reported: each of `labels` that no run has, and each shard
 * whose siblings are among `headers`. */
value *parts_missing(const value *headers, const value *labels);

/* The ids, as keys, of the shards among `headers` that have a sibling which never reported. */
value *parts_without_siblings(const value *headers);
