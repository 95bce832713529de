/* The bare launcher: fork, exec and wait, so many at once. It prints each exit code, or the signal
 * as a negative number.
 *
 * Its file holds words that end in NUL. A process is its variables, an empty word, its arguments,
 * and another empty word.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 256 };

static char *take_words(char *at, char **words)
{
    int count = 0;
    for (; *at && count < MOST_WORDS - 1; at += strlen(at) + 1)
        words[count++] = at;
    words[count] = NULL;
    return at + 1;
}

static void wait_for_one(void)
{
    int status;
    if (wait(&status) < 0)
        exit(1);
    printf("%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

int main(int count, char **arguments)
{
    int file = count == 3 ? open(arguments[2], O_RDONLY | O_CLOEXEC) : -1;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (file < 0 || nowhere < 0)
        return 2;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (start == MAP_FAILED || setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}))
        return 2;
    long jobs = strtol(arguments[1], NULL, 10);
    long running = 0;
    for (char *at = start; at < start + size; running++) {
        char *variables[MOST_WORDS];
        char *words[MOST_WORDS];
        at = take_words(take_words(at, variables), words);
        for (; running >= jobs; running--)
            wait_for_one();
        if (words[0] && fork() == 0) {
            dup2(nowhere, STDOUT_FILENO);
            dup2(nowhere, STDERR_FILENO);
            execve(words[0], words, variables);
            _exit(127);
        }
    }
    for (; running; running--)
        wait_for_one();
    return 0;
}
