#include "outcome.h"

#include "text.h"

static const char *const names[OUTCOME_COUNT] = {
    "pass", "skip", "unsupported", "invalid", "fail", "hang", "crash", "corrupt",
};

const char *outcome_name(enum outcome outcome)
{
    return outcome < OUTCOME_COUNT ? names[outcome] : "unknown";
}

enum outcome outcome_at(const value *object, const char *key)
{
    enum outcome outcome = OUTCOME_PASS;
    while (outcome < OUTCOME_COUNT && !has_text(object, key, names[outcome]))
        outcome++;
    return outcome;
}

bool is_failure(enum outcome outcome)
{
    return outcome >= OUTCOME_FAIL && outcome < OUTCOME_COUNT;
}

value *new_signature(enum outcome outcome, const char *code, const char *phase, const char *message)
{
    OWNED char *text = format("%s", outcome_name(outcome));
    if (*code)
        append(&text, " ", "%s", code);
    if (*phase)
        append(&text, " ", "in %s", phase);
    if (*message)
        append(&text, ": ", "%s", message);

    value *entry = new_object();
    set_text(entry, "signature", text);
    set_text(entry, "outcome", outcome_name(outcome));
    set_text(entry, "code", code);
    set_text(entry, "phase", phase);
    set_text(entry, "message", message);
    return entry;
}
