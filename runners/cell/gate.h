/* What a cell must wait for before its trials may touch the driver.
 *
 * Cold cells run with no keeper, and beside none but each other. Warm ones have the keeper. A
 * GPU with few slots has them counted here too, since what CTest hands out cannot say it all.
 */
#pragma once

#include "run.h"

struct gate {
    int kind;
    int slot;
    const char *kept; /* "context" or "initialised"; NULL with no keeper */
};

struct gate gate_enter(const struct run *run, const value *cell, int device);
void gate_leave(const struct gate *gate);
