#include "gaps.h"

#include "cell_record.h"
#include "conditions.h"
#include "pairing.h"
#include "rates.h"
#include "selection.h"
#include "states.h"
#include "text.h"

#include <inttypes.h>

/* Twelve trials find 98 in 100 of the cells that fail 30% of the time, and give a metric its
 * samples. A hundred a side tell such a cell from a sound one. */
enum { SCREENING_TRIALS = 12, DECIDING_TRIALS = 100, DAY_SECONDS = 24 * 3600 };

enum gap { MISSING, SUSPECT, INCOMPARABLE, TOO_FEW_TRIALS, TOO_OLD, OLD_SOURCES, GAP_COUNT };

struct search {
    const struct question *question;
    const struct sides *sides;
    value *wanted;
    int counts[GAP_COUNT];
    int half_upgrades;
    int compared;
};

static const char *name_of(const struct search *search, enum side side)
{
    const char *named = text_of(search->sides->named[side]);
    return *named ? named : search->question->asked[side];
}

/* What the matrix calls a driver that has no record yet; NULL if it has none for it. */
static const char *driver_in_matrix(const struct question *question, enum side side)
{
    OWNED char *compat = format("compat-%s", question->asked[side]);
    EACH (name, field(question->names, "driver"))
        if (glob_matches(name, question->asked[side]) || glob_matches(name, compat))
            return text_of(name);
    return NULL;
}

/* "installed" where the side's kernel module has to be tested, or is all that there is. */
static const char *driver_for(const struct search *search, enum side side, const value *own)
{
    if (side == TO && !search->question->user_mode_only)
        return "installed";
    const value *example = own ? own : item_at(search->sides->cells[side], 0);
    const char *name =
        example ? text_at(example, "driver") : driver_in_matrix(search->question, side);
    return name ? name : "installed";
}

static char *host_for(const struct search *search, enum side side, const value *pattern,
                      const value *want)
{
    const struct question *question = search->question;
    bool is_upgraded = asks_about(question, "driver") && has_text(want, "driver", "installed");
    const char *module = is_upgraded ? name_of(search, side) : text_at(pattern, "kernel_module");
    char *host = format("%s", text_at(pattern, "host_gpu"));
    if (*module)
        append(&host, ", ", "kernel module %s", module);
    if (has_text(pattern, "platform", "host") && !asks_about(question, "platform"))
        append(&host, ", ", "glibc %s", text_at(pattern, "glibc"));
    return host;
}

/* The pair's cell on `side`, under the conditions of the first side, where there is one. */
static void want(struct search *search, const value *pair, enum side side, int64_t trials)
{
    const struct question *question = search->question;
    const value *own = cell_on(pair, side);
    const value *pattern = cell_on(pair, FROM) ? cell_on(pair, FROM) : cell_on(pair, TO);
    if (contains(field(pattern, "needs"), "faults-gpu"))
        return;
    value *wanted = new_object();
    copy_fields(wanted, own ? own : pattern, cell_axes);
    copy_fields(wanted, pattern, (const char *const[]){"duration", "timeout", "try_words", NULL});
    set_text(wanted, question->axis,
             asks_about(question, "driver") ? driver_for(search, side, own)
                                            : name_of(search, side));
    OWNED char *host = host_for(search, side, pattern, wanted);
    set_text(wanted, "host", host);
    set_flag(wanted, "require_gpu", field(pattern, "host_gpu"));
    set_integer(wanted, "trials", trials);
    if (trials == DECIDING_TRIALS)
        set_integer(wanted, "confirm_trials", trials);

    /* These runs know the files of whatever was added to the matrix on the command line. */
    const value *examples[] = {cell_on(pair, FROM), cell_on(pair, TO),
                               item_at(search->sides->cells[side], 0)};
    for (size_t i = 0; i < COUNT(examples); i++)
        if (examples[i])
            push_once(list_at(wanted, "runs"), text_at(examples[i], "last_run"));
    push(search->wanted, wanted);
}

static int64_t enough_trials(const struct question *question)
{
    int64_t needed = question->max_rate ? trials_to_bound(question->max_rate) : 0;
    return needed > SCREENING_TRIALS ? needed : SCREENING_TRIALS;
}

bool is_half_an_upgrade(const struct question *question, const value *pair)
{
    return asks_about(question, "driver") && flag_at(pair, "compared") &&
           !has_own_module(cell_on(pair, TO));
}

static bool is_too_old(const struct question *question, const value *cell)
{
    double age = (double)(question->now - time_in(text_at(cell, "date")));
    return question->max_age && age > question->max_age * DAY_SECONDS;
}

/* The newer side was run with what the matrix names today. A host cannot be changed that way. */
static enum side side_to_repeat(const struct question *question, const value *pair)
{
    const value *from = cell_on(pair, FROM);
    const value *to = cell_on(pair, TO);
    OWNED char *before = site_of(from, question->axis);
    OWNED char *after = site_of(to, question->axis);
    bool is_the_runs_choice = number_at(from, "duration") != number_at(to, "duration");
    bool from_is_older = time_in(text_at(from, "date")) < time_in(text_at(to, "date"));
    return same(before, after) && !is_the_runs_choice && from_is_older ? FROM : TO;
}

static void find_stale(struct search *search, const value *pair, int64_t trials[2])
{
    bool too_old = false;
    bool old_sources = false;
    for (enum side side = FROM; side <= TO; side++) {
        const value *cell = cell_on(pair, side);
        too_old |= is_too_old(search->question, cell);
        old_sources |= flag_at(cell, "older_sources");
        if (is_too_old(search->question, cell) || flag_at(cell, "older_sources"))
            trials[side] = enough_trials(search->question);
    }
    search->counts[TOO_OLD] += too_old;
    search->counts[OLD_SOURCES] += old_sources;
}

static void examine(struct search *search, const value *pair)
{
    const struct question *question = search->question;
    int64_t enough = enough_trials(question);
    int64_t trials[2] = {0, 0};
    if (flag_at(pair, "compared")) {
        search->compared++;
        find_stale(search, pair, trials);
    }
    if (is_half_an_upgrade(question, pair) && !question->user_mode_only) {
        search->half_upgrades++;
        trials[TO] = enough;
    }
    enum state state = state_of(pair);
    const value *to = cell_on(pair, TO);
    if (state == STATE_MISSING) {
        search->counts[MISSING]++;
        trials[TO] = enough;
    } else if (state == STATE_INCOMPARABLE) {
        search->counts[INCOMPARABLE]++;
        trials[side_to_repeat(question, pair)] = enough;
    } else if (state == STATE_SUSPECT) {
        search->counts[SUSPECT]++;
        trials[FROM] = trials[TO] = integer_at(to, "failures") ? DECIDING_TRIALS : enough;
    } else if (flag_at(pair, "compared") && question->max_rate && !integer_at(to, "failures") &&
               rate_of(to).trials < trials_to_bound(question->max_rate)) {
        search->counts[TOO_FEW_TRIALS]++;
        trials[TO] = enough;
    }
    for (enum side side = FROM; side <= TO; side++)
        if (trials[side])
            want(search, pair, side, trials[side]);
}

/* Takes over `sentence`. */
static void give_reason(value *reasons, bool applies, char *sentence)
{
    if (applies)
        push(reasons, new_text(sentence));
    free(sentence);
}

/* A name that the user asked about must not drop out of the answer in silence. */
static void find_unanswered(const struct search *search, const value *pairs, value *reasons)
{
    EACH_FIELD (axis, search->question->selection) {
        EACH (glob, VALUE(axis)) {
            bool answered = false;
            EACH (pair, pairs)
                for (enum side side = FROM; side <= TO && state_of(pair) < STATE_COUNT; side++)
                    answered = answered || selector_matches(KEY(axis), glob, cell_on(pair, side));
            give_reason(reasons, !answered,
                        format("--%s %s has no cell with an answer on %s", KEY(axis), text_of(glob),
                               name_of(search, FROM)));
        }
    }
}

static void explain(const struct search *search, const value *pairs, value *reasons)
{
    const struct question *question = search->question;
    const char *to = name_of(search, TO);
    OWNED char *on_record = joined(search->sides->on_record, ", ");
    for (enum side side = FROM; side <= TO; side++)
        give_reason(reasons, !search->sides->named[side],
                    format("no record has the %s %s; on record: %s", question->axis,
                           question->asked[side], *on_record ? on_record : "none"));
    if (length_of(reasons))
        return;

    char *phrases[GAP_COUNT];
    phrases[MISSING] = format("passed before, and no answer on %s", to);
    phrases[SUSPECT] = format("suspect, and not decided");
    phrases[INCOMPARABLE] = format("something other than the %s differs too", question->axis);
    phrases[TOO_FEW_TRIALS] = format(
        "fewer than the %" PRId64 " trials that bound a rate below %g%%",
        question->max_rate ? trials_to_bound(question->max_rate) : 0, 100 * question->max_rate);
    phrases[TOO_OLD] = format("stale, the evidence is more than %g days old", question->max_age);
    phrases[OLD_SOURCES] = format("stale, the case has since run from other sources");
    for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
        OWNED char *cells = counted(search->counts[gap], "cell");
        give_reason(reasons, search->counts[gap], format("%s: %s", cells, phrases[gap]));
        free(phrases[gap]);
    }
    OWNED char *halves = counted(search->half_upgrades, "cell");
    give_reason(
        reasons, search->half_upgrades,
        format("%s: no run on the kernel module of %s; --user-mode-only accepts that", halves, to));
    find_unanswered(search, pairs, reasons);
    give_reason(reasons, !search->compared && !length_of(reasons),
                format("no cell has an answer on both sides"));
}

struct gaps gaps_of(const struct question *question, const struct sides *sides, const value *pairs)
{
    struct search search = {.question = question, .sides = sides, .wanted = new_list()};
    EACH (pair, pairs) {
        examine(&search, pair);
        /* With no first side at all, it needs what the second one has. */
        if (!length_of(sides->cells[FROM]) && state_of(pair) == STATE_COUNT &&
            has_answer(cell_on(pair, TO)))
            want(&search, pair, FROM, enough_trials(question));
    }
    struct gaps gaps = {new_list(), search.wanted};
    explain(&search, pairs, gaps.reasons);
    return gaps;
}
