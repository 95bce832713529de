/* From added-up counts to what the table says about each cell. No I/O. */
#pragma once

#include "value.h"

/* The cells of a ledger (ledger.h) in order, with their known issues, age and blame. */
value *merged_cells(const value *ledger, const value *issues);
