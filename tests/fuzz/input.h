/* What the fuzz targets share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert(), no build option takes it out. */
#define REQUIRE(condition) ((condition) ? (void)0 : violated(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void violated(const char *condition, const char *file, int line);

/* The input with a terminator. The caller frees it. */
char *input_text(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the input, until the next call. */
const char *input_file(const uint8_t *data, size_t size);

/* Cuts the next part off an input whose parts end with form feeds; "" once none is left. */
char *next_part(char **rest);

/* Whether printable() would leave it as it is. */
bool is_printable(const char *text);
