/* Hashes for fingerprints. XXH3 reads a 90 MB driver in a few milliseconds. */
#pragma once

/* "xxh128:..." of a file's contents, or NULL if it cannot be read. */
char *hash_of_file(const char *path);

/* 16 hexadecimal digits. */
char *hash_of_text(const char *text);
