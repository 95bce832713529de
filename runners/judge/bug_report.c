#include "bug_report.h"

#include "bug_choice.h"
#include "bug_facts.h"
#include "bug_page.h"
#include "protocol.h"
#include "text.h"
#include "writer.h"

int bug_report_facts(const value *selection, const struct findings *findings)
{
    EACH (problem, findings->problems) {
        OWNED char *line = single_line(text_of(problem));
        fprintf(stderr, "%s\n", line);
    }
    HELD value *facts = bug_facts(bug_choice(selection, findings->cells), findings);
    puts(one_line(facts));
    return EXIT_NOTHING_NEW;
}

int bug_report_page(void)
{
    OWNED char *text = read_stream(stdin);
    HELD value *facts = text ? parse_object(text) : NULL;
    if (!field(facts, "cell"))
        die(EXIT_BAD_INPUT, "standard input does not hold what bug-facts prints");
    bug_page(stdout, facts);
    return EXIT_NOTHING_NEW;
}
