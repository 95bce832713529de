#include "statistics.h"

#include "text.h"

#include <math.h>

static double log_choose(int64_t all, int64_t some)
{
    return lgamma((double)all + 1) - lgamma((double)some + 1) - lgamma((double)(all - some) + 1);
}

double chance_of_excess(struct rate worse, struct rate better)
{
    int64_t failures = worse.failures + better.failures;
    double ways = log_choose(worse.trials + better.trials, failures);
    double chance = 0;
    for (int64_t own = worse.failures; own <= failures && own <= worse.trials; own++)
        chance +=
            exp(log_choose(worse.trials, own) + log_choose(better.trials, failures - own) - ways);
    return chance < 1 ? chance : 1;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(const value *samples)
{
    size_t count = length_of(samples);
    OWNED double *numbers = allocated(calloc(count + 1, sizeof *numbers));
    EACH (sample, samples)
        numbers[sample_index] = json_object_get_double(sample);
    qsort(numbers, count, sizeof *numbers, ascending);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}
