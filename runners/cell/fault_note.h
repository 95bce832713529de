/* The supervisor's end of protocol.h's fault note. */
#pragma once

#include "protocol.h"

struct shared_note {
    int id;
    struct fault_note *note; /* NULL where the host gives no shared memory */
};

struct shared_note fault_note_new(void);

/* In the trial's process, before its exec. */
void fault_note_announce(const struct shared_note *shared);

/* Returns what was noted, and releases it. */
struct fault fault_note_take(const struct shared_note *shared);
