/* The upgrade verdict on one screen of a terminal: the answer, its causes, and how far it reaches.
 */
#include "cause_words.h"
#include "labels.h"
#include "page.h"
#include "screenful.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>

/* What is shown first where there is no room for all. */
enum rank { ALWAYS_SHOWN, FIRST_OF_KIND, ADVICE, CAUTION, ENTRY, FURTHER, BACKGROUND, LAST };

/* With fewer trials a bound says next to nothing. */
enum { FEW_TRIALS = 10 };

struct answer {
    struct arena *arena;
    const struct verdict *verdict;
    struct causes causes;
    struct screenful screen;
};

#define ADD_ITEM(it, rank, ...)                                                                    \
    screen_item(&(it)->screen, rank, arena_printf((it)->arena, __VA_ARGS__))

/* On several lines, which a shell still reads as one command. A quoted word is never broken. */
static struct texts continued(struct arena *arena, const char *command)
{
    const char *text = arena_printf(arena, "Replay: %s", command);
    struct texts lines =
        wrapped(arena, text, "  ", "    ", strpbrk(command, "'\"") ? SIZE_MAX : SCREEN_WIDTH - 2);
    for (size_t i = 0; i + 1 < lines.length; i++)
        arena_append(arena, &lines.items[i], " ", "\\");
    return lines;
}

static void add_cause(struct answer *it, const struct cause *cause, enum rank rank)
{
    screen_item(&it->screen, rank, cause_sentence(it->arena, it->verdict, cause));
    const char *advice = cause_advice(it->arena, it->verdict, cause);
    if (advice)
        screen_detail(&it->screen, rank > ADVICE ? rank : ADVICE, advice);
    if (cause->state != STATE_WORSE || cause->effect != EFFECT_FAILURE)
        return;
    struct texts replay = continued(it->arena, cause->worst->to->replay);
    if (strlen(replay.items[0]) <= SCREEN_WIDTH)
        screen_lines(&it->screen, BACKGROUND, true, replay);
}

static void add_regressions(struct answer *it)
{
    static const char *const titles[] = {[EFFECT_FAILURE] = "New or more frequent failures",
                                         [EFFECT_TIME] = "Slower",
                                         [EFFECT_MEMORY] = "More memory"};
    for (enum effect effect = 0; effect < COUNT(titles); effect++) {
        screen_section(&it->screen, titles[effect]);
        int earlier = 0;
        enum rank rest = effect == EFFECT_FAILURE ? CAUTION : ENTRY;
        FOR_EACH_AT (cause, it->causes)
            if (cause->state == STATE_WORSE && cause->effect == effect)
                add_cause(it, cause, earlier++ ? rest : FIRST_OF_KIND);
    }
}

static void add_state(struct answer *it, enum state state, enum rank first, enum rank rest)
{
    int earlier = 0;
    FOR_EACH_AT (cause, it->causes)
        if (cause->state == state)
            add_cause(it, cause, earlier++ ? rest : first);
}

static void add_entries(struct answer *it)
{
    const struct verdict *verdict = it->verdict;
    screen_section(&it->screen, accepting_title(it->arena, verdict->query->accepted));
    struct texts entries = entries_to_accept(it->arena, verdict);
    FOR_EACH (entry, entries) {
        struct texts lines = wrapped(it->arena, entry, "    ", "       ", SCREEN_WIDTH);
        bool is_first = entry == entries.items[0];
        screen_lines(&it->screen, is_first && lines.length <= 2 ? ADVICE : ENTRY, false, lines);
    }
}

static void add_gaps(struct answer *it)
{
    const struct verdict *verdict = it->verdict;
    screen_section(&it->screen, "What the evidence lacks");
    int earlier = 0;
    FOR_EACH (reason, verdict->reasons)
        ADD_ITEM(it, earlier++ ? CAUTION : FIRST_OF_KIND, "%s", reason);
    add_state(it, STATE_INCOMPARABLE, FURTHER, LAST);
    if (verdict->exit_code == EXIT_NO_ANSWER)
        add_state(it, STATE_MISSING, BACKGROUND, LAST);
}

static void add_remedy(struct answer *it)
{
    struct texts hosts = it->verdict->hosts;
    if (!hosts.length)
        return;
    screen_section(&it->screen, REMEDY_TITLE);
    screen_lines(&it->screen, ALWAYS_SHOWN, false,
                 wrapped(it->arena, it->verdict->remedy, "    ", "", SIZE_MAX));
    for (size_t i = 0; i < hosts.length && *hosts.items[i]; i++)
        ADD_ITEM(it, i < 2 ? FIRST_OF_KIND : CAUTION, "%s", where_to_run(it->arena, hosts, i));
}

static void add_set_aside(struct answer *it)
{
    struct asides asides = it->verdict->set_aside;
    int64_t failing = 0;
    struct texts dismissed = {0};
    struct texts alarming = {0};
    FOR_EACH_AT (aside, asides) {
        failing += result_failed(aside->result);
        if (*aside->warning)
            texts_add_once(it->arena, aside->blocks ? &alarming : &dismissed,
                           aside->result->cell.axis[AXIS_CASE]);
    }
    if (!asides.length)
        return;
    const char *text = arena_printf(it->arena, "Set aside: %s (%" PRId64 " failing)",
                                    plural(it->arena, (int64_t)asides.length, "result"), failing);
    if (dismissed.length)
        arena_append(it->arena, &text, ", ", "among them %s (dismissed)",
                     some_of(it->arena, dismissed, 2));
    if (alarming.length)
        arena_append(it->arena, &text, "; ", "%s may show a regression",
                     some_of(it->arena, alarming, 2));
    ADD_ITEM(it, ALWAYS_SHOWN, "%s. --all lists them.", text);
    struct texts sentences = aside_sentences(it->arena, it->verdict);
    screen_detail(&it->screen, FURTHER, texts_joined(it->arena, sentences, "; "));
}

static void add_scope(struct answer *it, const struct page *page)
{
    const struct verdict *verdict = it->verdict;
    const struct coverage *coverage = &verdict->coverage;
    screen_section(&it->screen, "What this rests on");
    ADD_ITEM(it, ALWAYS_SHOWN, "Cells: %s", state_counts(page, &verdict->comparison));
    add_set_aside(it);
    FOR_EACH (note, verdict->notes)
        ADD_ITEM(it, ADVICE, "Note: %s", note);
    if (coverage->fewest_trials >= FEW_TRIALS)
        ADD_ITEM(it, CAUTION, "%s", bound_sentence(it->arena, coverage));
    else if (coverage->fewest_trials)
        ADD_ITEM(it, CAUTION, "Some cells had only %s, so a rare failure could have been missed.",
                 plural(it->arena, coverage->fewest_trials, "trial"));
    if (coverage->shared_trials)
        ADD_ITEM(it, BACKGROUND, "%s", shared_sentence(it->arena, coverage));
    if (coverage->loops[FROM].iterations || coverage->loops[TO].iterations)
        ADD_ITEM(it, BACKGROUND, "%s", loops_sentence(it->arena, coverage));
    int earlier = 0;
    FOR_EACH (sentence, coverage->uneven_loops)
        ADD_ITEM(it, earlier++ ? FURTHER : ENTRY, "%s", sentence);
    if (earlier)
        screen_detail(&it->screen, FURTHER,
                      "Iterations are no measure of speed: other trials may have shared the GPU.");
    if (coverage->builds.length)
        ADD_ITEM(it, BACKGROUND, "Builds: %s", some_of(it->arena, coverage->builds, 3));
    if (coverage->changed.length)
        ADD_ITEM(it, LAST, "Changed: %s", texts_joined(it->arena, coverage->changed, ", "));
    if (coverage->same.length)
        ADD_ITEM(it, LAST, "Same: %s", texts_joined(it->arena, coverage->same, ", "));
    struct texts limits = coverage->not_covered;
    limits.length = limits.length > 4 ? 4 : limits.length;
    if (limits.length)
        ADD_ITEM(it, CAUTION, "Not covered: %s%s", texts_joined(it->arena, limits, "; "),
                 limits.length < coverage->not_covered.length ? "; --all lists more" : "");
}

void page_verdict_in_short(const struct page *page, const struct verdict *verdict)
{
    struct arena *arena = page->arena;
    struct answer it = {
        arena, verdict, causes_of(arena, verdict), {arena, .in_full = page->in_full}};
    screen_section(&it.screen, NULL);
    screen_paragraph(&it.screen, ALWAYS_SHOWN,
                     arena_printf(arena, "== %s", verdict_title(arena, verdict)));
    if (verdict->coverage.compared)
        screen_paragraph(&it.screen, ALWAYS_SHOWN, effects_sentence(arena, verdict, it.causes));
    screen_paragraph(&it.screen, ALWAYS_SHOWN, what_to_do(arena, verdict));
    add_regressions(&it);
    add_entries(&it);
    add_remedy(&it);
    add_gaps(&it);
    screen_section(&it.screen, "Undecided");
    add_state(&it, STATE_SUSPECT, verdict->exit_code == EXIT_NO_ANSWER ? ADVICE : ENTRY, FURTHER);
    screen_section(&it.screen, "Accepted");
    add_state(&it, STATE_ACCEPTED, FIRST_OF_KIND, ENTRY);
    if (!page->in_full)
        add_scope(&it, page);
    screen_write(&it.screen, page->out);
}
