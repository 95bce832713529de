"""Evidence in iterations: a loop gets less done beside other trials than alone."""

from harness import validate
from invented import NEW, OLD, cell, write_run


def looping(case, version, iterations, trials=4):
    metrics = {"iterations": [iterations] * min(trials, 32)}
    return cell(case, trials, version, duration=2, metrics=metrics)


def test_a_report_counts_the_iterations_of_every_trial_that_passed(harness):
    record = write_run(
        harness, [looping("a/it", OLD, 100, 40), looping("a/b", OLD, 7), cell("a/c")]
    )
    found = harness("report", "--json", record)
    validate(found.json, "report")
    assert found.cell(case="a/it")["loops"] == {"seconds": 80, "iterations": 4000, "per_trial": 100}
    assert "loops" not in found.cell(case="a/c")
    text = harness("report", record).out
    assert "2 cells looped without a failure for 88 s and 4028 iterations: 7 to 100 in a" in text


def test_check_says_where_one_side_got_far_less_done(harness):
    sides = {"a/fewer": (3790, 1980), "a/more": (1290, 1900), "a/like": (100, 90), "a/few": (3, 2)}
    for side, version in enumerate((OLD, NEW)):
        write_run(harness, [looping(case, version, it[side]) for case, it in sides.items()])
    question = ("check", "--results", harness.results, "--from", "580", "--to", "595")
    found = harness(*question, "--json")
    validate(found.json, "check")
    assert found.code == 0
    assert {it["case"] for it in found.cells() if it.get("loops_differ")} == {"a/fewer", "a/more"}
    assert found.cell(case="a/fewer")["to"]["loops"]["per_trial"] == 1980
    assert found.json["loops"]["to"] == {"seconds": 32, "iterations": 4 * (1980 + 1900 + 90 + 2)}
    text = " ".join(harness(*question).out.split())
    assert f"1 cell made far fewer iterations on {NEW}" in text
    assert "up to 48% fewer (a/fewer: 3790 -> 1980 in a trial)" in text
    assert f"1 cell made far fewer iterations on {OLD}" in text
    assert "Iterations are no measure of speed" in text


def test_a_long_loop_is_not_lost_among_the_short_ones_on_a_published_page(harness):
    long = cell("a/it", 1, OLD, duration=300, metrics={"iterations": [9000]})
    write_run(harness, [looping("a/it", OLD, 100), looping("a/b", OLD, 7)], days_ago=1)
    write_run(harness, [long])
    write_run(harness, [looping("a/it", OLD, 100)])
    harness("report", harness.results, "--publish-to", harness.folder / "out")
    (page,) = (it.read_text() for it in harness.folder.glob("out/details/driver-*.md"))
    (row,) = (it for it in page.splitlines() if "duration=300" in it)
    assert "a/it" in row and "pass 0/1" in row
    assert "| a/it, 300 s | 300 | 9000 | 9000 |" in page
