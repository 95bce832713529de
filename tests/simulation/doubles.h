/* What the simulation puts in the place of processes and GPUs. */
#pragma once

#include <stdint.h>

/* The chance that a trial of `program` crashes on `libcuda`. The simulation defines it. */
double crash_rate(const char *program, const char *libcuda);

void seed_trials(uint64_t seed);

/* The kernel module of the host that the next run is on. */
void move_to_host(const char *kernel_module);
