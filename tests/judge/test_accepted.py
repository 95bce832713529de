"""A reviewed regression stays visible, stops being red, and comes back if it grows."""

import re

import pytest

from allocmatrix.config import accepted
from allocmatrix.config.matrix import read_matrix
from allocmatrix.util.errors import BadInput
from harness import validate
from invented import NEW, OLD, cell, failing, outcome, write_run

REASON = "We ask once, at start-up: no matter"
SLOWER = "- {from: 580, to: 595, case: a/*, metric: call_ns, limit: +150%, reason: Rarely used.}\n"


def timed(case, version, nanoseconds, outcomes=12, **fields):
    metrics = {"call_ns": [nanoseconds + it for it in range(12)]}
    return cell(case, outcomes, version, measures=["call_ns"], metrics=metrics, **fields)


def check(harness, *options):
    return harness("check", "--results", harness.results, "--from", "580", "--to", "595", *options)


def entries_in(text):
    return "".join(re.findall(r'(?s) +- \{.*?reason: ""\}\n', text)).replace('""', f'"{REASON}"')


def test_the_printed_entries_turn_check_and_the_night_green(harness):
    write_run(harness, [timed("a/it", OLD, 1000), cell("a/b", 100)])
    write_run(harness, [timed("a/it", NEW, 2000), cell("a/b", failing(30), NEW)])
    matrix = ("--matrix", harness.matrix())
    night = ("merge", *matrix, "--against", harness.results, harness.results)
    red, red_night = check(harness, *matrix), harness(*night)
    assert (red.code, red_night.code) == (1, 1)
    assert entries_in(red.out).split() == entries_in(red_night.out).split()

    harness.write("accepted.yaml", entries_in(red.out))
    for green in (check(harness, *matrix), harness(*night)):
        assert (green.code, " ".join(green.out.split()).count(REASON)) == (0, 2)
    assert "== Nothing new is wrong: 3 passed, 1 accepted failure\n" in green.out
    assert ("New failures" in green.out, " NEW" in green.out) == (False, False)
    junit = harness.folder / "junit.xml"
    found = check(harness, *matrix, "--json", "--junit", junit).json
    assert junit.read_text().count('message="Expected failure: accepted') == 2
    validate(found, "check")
    assert (found["verdict"], found["counts"]["accepted"]) == ("no-regression", 2)


# What cell() takes on the second side, the entry's own keys, and the state that comes of it.
CRASH = "outcome: crash, limit: 29%"
RISE = "metric: call_ns, limit: +150%"
SITUATIONS = [
    (2400, 12, RISE, "accepted"),
    (2600, 12, RISE, "worse"),
    (2400, 12, "metric: call_ns, limit: 2500", "accepted"),
    (2600, 12, "metric: call_ns, limit: 2500", "worse"),
    (2400, 12, "metric: other_ns, limit: +150%", "worse"),
    (2400, 12, f"{RISE}, allocator: tcmalloc", "worse"),
    (2400, 12, f"{RISE}, from: 590", "worse"),
    (2400, 12, f"{RISE}, axis: toolkit", "worse"),
    (2400, failing(30), RISE, "new"),
    (2400, failing(0), RISE, "suspect"),
    (2400, failing(29), CRASH, "worse"),
    (1000, failing(29), CRASH, "accepted"),
    (1000, failing(30), CRASH, "new"),
    (1000, [outcome("corrupt", 1), *failing(20)], CRASH, "new"),
]


def test_an_entry_accepts_no_more_than_it_says(harness):
    cases = {f"a/{index}": it for index, it in enumerate(SITUATIONS)}
    write_run(harness, [timed(case, OLD, 1000, 100) for case in cases])
    write_run(harness, [timed(case, NEW, *it[:2]) for case, it in cases.items()])
    entries = (f"- {{to: 595, case: {case}, {it[2]}, reason: r}}\n" for case, it in cases.items())
    found = check(harness, "--json", "--accepted", harness.write("ours.yaml", "".join(entries)))
    assert {it["case"]: it["state"] for it in found.cells()} == {k: v[3] for k, v in cases.items()}
    assert "over the accepted limit of +150% (r)" in found.cell(case="a/1")["because"]
    assert found.json["notes"][0].endswith("ours.yaml:5 fits no regression here")


def test_the_warning_of_a_broken_build_does_not_deny_an_accepted_regression(harness):
    for version, nanoseconds in ((OLD, 1000), (NEW, 2000)):
        write_run(
            harness, [timed("a/it", version, nanoseconds), cell("b/it", failing(100), version)]
        )
    found = check(harness, "--accepted", harness.write("ours.yaml", SLOWER))
    text = " ".join(found.out.split())
    assert found.code == 0
    assert "apart from 1 accepted regression. What to do: Beware that b/it already fails" in text


def test_what_is_accepted_does_not_become_the_norm(harness):
    entry = SLOWER.replace("580", "595")
    options = [
        "--accepted",
        harness.write("ours.yaml", entry),
        "--publish-to",
        harness.folder / "p",
    ]
    codes = []
    for days_ago, nanoseconds in ((90, 1000), (50, 2400), (10, 2600)):
        record = write_run(harness, [timed("a/it", NEW, nanoseconds)], days_ago=days_ago)
        codes.append(harness("merge", *options, record).code)
    assert codes == [0, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Rarely used.", '""', "`reason` is empty"),
        (", reason: Rarely used.", "", "lacks 'reason'"),
        ("limit: +150%, ", "", "lacks 'limit'"),
        ("+150%", "2x", "write a percentage"),
        ("+150%", "+150", "as +150%"),
        ("metric:", "metrik:", "did you mean 'metric'"),
        ("metric: call_ns, ", "", "either the `metric`"),
        ("metric: call_ns", "outcome: crash", "from 0% to 100%"),
        ("metric: call_ns", "outcome: crsh", "did you mean 'crash'"),
    ],
)
def test_a_mistake_names_its_line_and_cause(harness, old, new, cause):
    path = harness.write("accepted.yaml", SLOWER + SLOWER.replace(old, new))
    with pytest.raises(BadInput, match=f"{path}:2: .*{re.escape(cause)}"):
        accepted.read(read_matrix(harness.matrix()))
