/* The judge's command line. */
#pragma once

#include "question.h"

struct request {
    const char *verb;
    const char *format;
    const char *replay_with;
    const char *publish_to;
    const char *launcher; /* with `run_options`, how the commands of `check` start */
    value *run_options;
    bool in_full;
    bool wants_workarounds;
    value *alternatives; /* the records of the other builds that were tried */
    value *issues;
    value *names;
    value *selection;
    value *labels;
    value *paths;
    struct question question;
};

void request_read(struct request *request, int count, char **arguments);

__attribute__((noreturn)) void die_of_usage(void);
