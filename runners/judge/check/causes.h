/* The cells of a comparison that share a cause, and the entry that would accept it. No I/O. */
#pragma once

#include "check.h"

enum effect { EFFECT_FAILURE, EFFECT_TIME, EFFECT_MEMORY, EFFECT_NO_COMPARISON };

/* One known issue or signature, one metric, or one reason for which cells were not compared. */
struct cause {
    enum effect effect;
    enum state state; /* STATE_WORSE stands for STATE_NEW too */
    struct {
        VECTOR_OF(const struct pair *);
    } pairs;
    const struct pair *worst;
    const struct flaw *flaw; /* of `worst`; NULL with EFFECT_NO_COMPARISON */
};

struct causes {
    VECTOR_OF(struct cause);
};

/* Those with the most cells first. */
struct causes causes_of(struct arena *arena, const struct verdict *verdict);
/* The cases that already failed, in a way that gives their build a "no" in the grid. */
struct texts cases_still_broken(struct arena *arena, const struct verdict *verdict);
/* The names that its cells have on an axis today. */
struct texts cause_names(struct arena *arena, const struct cause *cause, enum axis axis);
/* For each regression that can be accepted: an entry for that file, as one line of YAML with an
 * empty reason. */
struct texts entries_to_accept(struct arena *arena, const struct verdict *verdict);
