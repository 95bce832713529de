/* A plugin that frees what libc allocated for it, as any user of strdup() or getline() does. */
#include <stdlib.h>
#include <string.h>

size_t copy_and_free(const char *text);

size_t copy_and_free(const char *text)
{
    char *own = malloc(strlen(text) + 1);
    char *copy = strdup(text);
    size_t length = own && copy ? strlen(copy) : 0;
    free(copy);
    free(own);
    return length;
}
