"""Files as schema 1 wrote them. Every later release must read these, so they are never edited."""

import json

from harness import FIXTURES

FOLDER = FIXTURES / "schema-1"
MATRIX = ("--matrix", FOLDER / "matrix.yaml")


def test_the_matrix_plans_as_it_did(harness):
    result = harness("plan", "--json", *MATRIX, "--case=teardown/busy_threads")
    assert [(cell["allocator"], cell["toolkit"], cell["trials"]) for cell in result.cells()] == [
        (name, "12.9", 10) for name in ("glibc", "jemalloc", "mimalloc", "tcmalloc")
    ]
    for suite in ("nightly", "soak"):
        assert harness("plan", *MATRIX, "--suite", suite).code == 0


def test_the_records_and_the_known_issues_read_whole(harness):
    result = harness("report", "--json", *MATRIX, FOLDER)
    assert (result.code, result.json["problems"]) == (0, [])
    totals = [sum(cell[key] for cell in result.cells()) for key in ("trials", "failures")]
    assert (len(result.cells()), totals) == (37, [370, 238])
    seen = {it["id"] for it in result.json["known_issues"] if it["seen_in"]}
    assert "deep-bind-frees-through-glibc" in seen


def test_all_that_was_published_reads_whole(harness, released_runs):
    lines = [it for path in released_runs.iterdir() for it in path.read_text().splitlines()[1:]]
    report = harness("report", "--json", released_runs).json
    assert report["problems"] == []
    assert sum(it["trials"] for it in report["cells"]) == sum(
        json.loads(it)["trials"] for it in lines
    )
