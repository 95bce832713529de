/* Applies the judge's statistics to lines of JSON, and prints one number for each. */
#include "statistics.h"
#include "text.h"

static struct rate rate_at(const value *question, const char *key)
{
    const value *counts = field(question, key);
    return (struct rate){json_object_get_int64(item_at(counts, 0)),
                         json_object_get_int64(item_at(counts, 1))};
}

static double threshold_of(const value *question)
{
    const value *list = field(question, "chances");
    OWNED double *chances = allocated(calloc(length_of(list) + 1, sizeof *chances));
    EACH (chance, list)
        chances[chance_index] = json_object_get_double(chance);
    return discovery_threshold(chances, length_of(list), number_at(question, "level"));
}

static double answer(const value *question)
{
    if (field(question, "worse"))
        return chance_of_excess(rate_at(question, "worse"), rate_at(question, "better"));
    if (field(question, "seen"))
        return rate_bound(rate_at(question, "seen"));
    if (field(question, "rate"))
        return (double)trials_to_bound(number_at(question, "rate"));
    if (field(question, "higher"))
        return chance_of_shift(field(question, "higher"), field(question, "lower"));
    return threshold_of(question);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        HELD value *question = parse_object(line);
        printf("%.17g\n", answer(question));
    }
    free(line);
    return 0;
}
