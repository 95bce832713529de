/* A run's record file: a header line, then lines of cells. */
#pragma once

#include "value.h"

enum { RECORD_SCHEMA = 1 };

/* Far above what a line can count, and far below what could overflow a sum. */
enum { MOST_TRIALS = 1000000000 };

struct run_record {
    value *header;   /* NULL if the file is no record that this release can read */
    value *cells;    /* by id and fingerprint; lines of one cell are added up */
    value *problems; /* one message for each line that could not be read */
};

struct run_record run_record_read(const char *path);
void run_record_release(struct run_record *record);

/* Takes the lines after the header, and returns what is wrong with each, or NULL. */
struct cell_taker {
    const char *(*take)(void *context, const char *line, long number);
    void *context;
};

/* Returns the header, or NULL, and adds to `problems` what could not be read. With no taker it
 * reads only the header. */
value *run_record_scan(const char *path, const struct cell_taker *taker, value *problems);

/* The cell that `line` holds; or NULL, and why. */
value *run_record_cell(const char *line, const char **fault);

/* The paths of the runs in `folder`, but not below it, oldest first. */
value *run_records_in(const char *folder);

/* Whether allocmatrix could have given this id, which makes it fit for a file's name or a link. */
bool is_run_id(const char *text);

/* Replaces the file with the header and one line for each cell, in the order of their ids. */
void run_record_write(const char *path, const struct run_record *record);

/* Adds a line, and returns once it is on the disk. Safe beside others that do the same. */
void run_record_append(const char *path, value *cell);

/* The values of `cells` as a list, in the order of their ids. */
value *cells_in_order(const value *cells);

/* The command that runs `cell` again, starting from the seed of `entry`, one of its outcomes. */
char *replay_command(const value *header, const value *cell, const value *entry);
