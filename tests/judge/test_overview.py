"""The front page of results/: the grid, the upgrades and the plot, on invented evidence."""

import re
from xml.etree import ElementTree

import pytest

from harness import validate
from invented import NEW, OLD, cell, failing, outcome, write_run

CONTRACTS = [f"a/case{it}" for it in range(50)]
BETWEEN = "590.1.2"
KNOWN = """issues:
  binding:
    where: {case: h/binding}
    signature: {outcome: crash, message: "*"}
    summary: Crashes under deep binding.
    cause: Two heaps meet.
    workaround: Bind as usual.
  exiting:
    where: {case: h/exiting}
    signature: {outcome: [crash, fail, corrupt], message: "*"}
    cause: Threads outlive the runtime.
    workaround: Join them.
  leak:
    where: {case: a/leak}
    signature: {outcome: fail, message: "*"}
    cause: The compiler leaks.
    workaround: Compile once.
"""
CRASH, ERROR = failing(100), failing(100, kind="fail")
GLIBC = {"h/exiting": failing(30), "a/leak": ERROR, "a/odd": 3}
MIXED = {"members": dict.fromkeys(CONTRACTS, "1"), "hashes": {"case": "2"}}

# For each build: what it has in place of 3 passes (None: no cell), its answer and its notes.
BUILDS = {
    "clean": ({}, "yes", []),
    "hazard": ({"h/binding": CRASH}, "yes", ["Crashes under deep binding."]),
    "like-glibc": (GLIBC, "yes", []),
    "milder-than-glibc": ({"h/exiting": ERROR}, "yes", []),
    "graver-than-glibc": (
        {"h/exiting": failing(30, kind="corrupt")},
        "yes",
        ["Worse than with glibc: Threads outlive the runtime."],
    ),
    "skips": ({"a/odd": []}, "yes", ["Skips 1 case that glibc runs (a/odd): it cannot count."]),
    "skips-a-hazard": ({"h/binding": []}, "yes", []),
    "skips-as-glibc-does": ({"a/two_gpus": []}, "yes", []),
    "crashes": (
        {"a/odd": failing(1), "h/binding": CRASH},
        "no",
        ["The case a/odd crashes now and then. The cause is not known."],
    ),
    "errs": (
        {"a/odd": ERROR, "a/case1": ERROR},
        "no",
        ["The case a/case1 fails. 1 more case fails too. The cause is not known."],
    ),
    "two-trials": ({"a/odd": 2}, "partly-tested", []),
    "lacks-a-contract": ({"a/odd": None}, "partly-tested", []),
    "lacks-a-hazard": ({"h/binding": None}, "partly-tested", []),
    "invalid": ({"a/odd": [outcome("invalid", 3)]}, "partly-tested", []),
    "skips-most": (
        {it: [] for it in CONTRACTS[5:]},
        "partly-tested",
        ["Skips 45 cases that glibc runs (a/case5, ...): it cannot count."],
    ),
}


def cells_of(allocator, changes=(), version=OLD, **fields):
    outcomes = dict.fromkeys([*CONTRACTS, "h/binding", *GLIBC], 3) | dict(changes)
    fields |= {"allocator": allocator}
    return [
        cell(case, it, version, kind="hazard" if case.startswith("h/") else "contract", **fields)
        | ({"reason": "it cannot count"} if it == [] else {})
        for case, it in outcomes.items()
        if it is not None
    ]


def grid_of(harness, *arguments):
    report = harness("report", "--json", "--matrix", harness.matrix(known=KNOWN), *arguments).json
    validate(report | {"cells": []}, "report")
    return report["grid"]


def answers(grid):
    """Of the first driver."""
    return {
        row["allocator"]: (
            row["drivers"][0]["answer"],
            [grid["notes"][it - 1]["problem"] for it in row["drivers"][0]["notes"]],
        )
        for row in grid["rows"]
    }


@pytest.fixture(scope="module")
def grid(module_harness):
    cells = cells_of("glibc", GLIBC | {"a/two_gpus": []})
    cells += [it for name, (changes, *_) in BUILDS.items() for it in cells_of(name, changes)]
    cells += cells_of("shared", dict.fromkeys(CONTRACTS, 1))
    cells += [cell("mixed/it", 2, allocator="shared", **MIXED)]
    cells += cells_of("under-a-tool", tool="memcheck")
    cells += [*cells_of("linked"), cell("a/odd", CRASH, allocator="linked", link="static")]
    cells += [cell("try/it", kind="workload")]
    cells += [*cells_of("program"), cell("try/it", CRASH, allocator="program", kind="workload")]
    for name in ("tcmalloc", "a-twin"):
        changes = {"a/odd": CRASH if name == "a-twin" else 3}
        cells += cells_of(name, changes, hashes={"case": "1", "allocator": "one file"})
    return grid_of(module_harness, write_run(module_harness, cells))


@pytest.mark.parametrize("name", BUILDS)
def test_answer(grid, name):
    assert answers(grid)[name] == BUILDS[name][1:]


def test_shared_trials_count_and_those_under_a_tool_do_not(grid):
    assert answers(grid)["shared"][0] == "yes"
    assert answers(grid)["under-a-tool"][0] == "partly-tested"


def test_a_program_rules_a_build_out_and_another_link_mode_does_not(grid):
    assert answers(grid)["program"][0] == "no"
    answer, (note,) = answers(grid)["linked"]
    assert (
        answer == "yes"
        and note.startswith("When linked in")
        and ": The case a/odd crashes." in note
    )


def test_one_file_has_one_row_under_any_name(grid):
    assert answers(grid)["tcmalloc"][0] == "no" and "a-twin" not in answers(grid)


def test_what_glibc_shares_is_one_list(grid):
    assert answers(grid)["glibc"] == ("yes", [])
    assert sorted(it["workaround"] for it in grid["avoid"]) == ["Compile once.", "Join them."]


@pytest.mark.parametrize("outcomes", [CRASH, ERROR], ids=["crash", "error"])
def test_a_driver_that_breaks_glibc_too_is_no_yes(harness, outcomes):
    cells = [it for name in ("glibc", "x") for it in cells_of(name, {"a/odd": outcomes})]
    for answer, (note,) in answers(grid_of(harness, write_run(harness, cells))).values():
        assert answer == "no" and note.startswith("Even with no preload: ")


@pytest.mark.parametrize(
    ("case", "outcomes", "kind", "expected"),
    [
        ("a/leak", ERROR, "contract", "partly-tested"),
        ("h/binding", CRASH, "hazard", "partly-tested"),
        ("try/it", CRASH, "workload", "partly-tested"),
        ("a/odd", CRASH, "contract", "no"),  # as it would be if glibc crashed too
    ],
)
def test_a_failure_with_no_control_is_neither_green_nor_the_builds(
    harness, case, outcomes, kind, expected
):
    cells = [*cells_of("x", {case: None}), cell(case, outcomes, allocator="x", kind=kind)]
    answer, (note,) = answers(grid_of(harness, write_run(harness, cells, finished=None)))["x"]
    assert answer == expected and note.startswith("Not compared with glibc: ")


def test_a_no_outlasts_a_change_of_every_case(harness):
    refused = cell("a/case0", [outcome("unsupported", 1)], allocator="x", version=BETWEEN)
    old = [*cells_of("glibc"), *cells_of("x", {"a/odd": CRASH}), *cells_of("y")]
    old += [cell("a/skips", [], allocator="y", reason="needs two GPUs")]
    old += [refused, cell("a/odd", CRASH, allocator="x", version=BETWEEN)]
    write_run(harness, old, days_ago=1)
    write_run(harness, cells_of("glibc", {"a/odd": 3}, hashes={"case": "changed"}))
    grid = grid_of(harness, harness.results)
    assert {name: it[0] for name, it in answers(grid).items()} == {"glibc": "yes", "x": "no"}
    assert [it["libcuda_version"] for it in grid["drivers"]] == [OLD]


def test_with_no_driver_the_question_is_still_answered(harness):
    alone = cell(kind="control", version=None, driver="none", toolkit="none", cudart="none")
    text = " ".join(harness("report", write_run(harness, [alone])).out.split())
    assert "on this driver? No answer: none of these tests ran with an NVIDIA driver" in text


def test_a_selection_does_not_hide_a_failure_behind_a_yes(harness):
    path = write_run(harness, cells_of("x", {"a/odd": CRASH}))
    assert answers(grid_of(harness, path, "--case=a/case*"))["x"][0] == "partly-tested"


def test_a_failure_on_one_host_outweighs_passes_on_another(harness):
    write_run(harness, cells_of("x", {"a/odd": CRASH}, gpu="One"), days_ago=1)
    write_run(harness, cells_of("x", gpu="Another"))
    write_run(harness, cells_of("x", version=NEW, driver="compat-595"), module=OLD)
    grid = grid_of(harness, harness.results)
    assert [it["user_mode_only"] for it in grid["drivers"]] == [False, True]
    assert [[it["answer"] for it in row["drivers"]] for row in grid["rows"]] == [["no", "yes"]]


def measured(allocator, version, pointer_ns, kept_mib):
    def timed(case, samples=10, **medians):
        metrics = {key: [it + step for step in range(samples)] for key, it in medians.items()}
        fields = {"allocator": allocator, "measures": list(metrics), "metrics": metrics}
        return cell(case, 10, version, **fields)

    return [
        timed("timing/pointer_query", host_pointer_ns=pointer_ns),
        timed("timing/start_up", 5, first_call_ms=98, context_ms=148, peak_rss_kib=128 << 10),
        timed("growth/dropped_buffers", 4, retained_kib=kept_mib << 10),
    ]


def test_the_front_page_answers_three_questions_as_check_does(harness):
    for version, pointer_ns in ((OLD, 600), (BETWEEN, 1300), (NEW, 1300)):
        changes = GLIBC | {"h/binding": CRASH, "a/odd": CRASH if version == NEW else 100}
        cells = cells_of("glibc", GLIBC, version) + measured("glibc", version, pointer_ns, 280)
        cells += cells_of("x<y", changes, version) + measured("x<y", version, pointer_ns, 70)
        write_run(harness, cells)
    options = ["--matrix", harness.matrix(known=KNOWN), harness.results]
    target = harness.folder / "out"
    terminal = harness("report", *options, "--publish-to", target).out
    page = re.sub(r"[][*\\]|\(details/.*?\)", "", (target / "README.md").read_text())

    assert re.findall(r"^## (\w+ \w+)", page, re.MULTILINE)[:3] == [
        *("Can I", "What changes", "What does")
    ]
    assert "| x<y | Linux | yes (1) | yes (1) | no (2) |" in page
    assert "(1) Crashes under deep binding. Bind as usual." in page
    last_section = terminal.rpartition("\n== ")[2]
    assert re.search(r"x<y +Linux +yes \(1\) +yes \(1\) +no \(2\)\n", last_section)

    upgrades = re.findall(r"^- ([\d.]+) to ([\d.]+): ([a-z ]+)\. (.*)", page, re.MULTILINE)
    assert [it[:2] for it in upgrades] == [(OLD, BETWEEN), (OLD, NEW), (BETWEEN, NEW)]
    for before, after, verdict, words in upgrades:
        checked = harness("check", *options, "--from", before, "--to", after, "--json").json
        assert verdict == checked["verdict"].replace("-", " ")
        assert ("a/odd" in words) == (after == NEW)
        assert ("host pointer" in words) == (before == OLD)

    assert "| x<y | 250 | 128 | 70? |" in page
    plot = ElementTree.parse(target / "details" / "memory.svg").getroot()
    assert "x<y" in [it.text for it in plot]
    *_, glibcs, others = (int(it.get("width")) for it in plot if it.get("x") and it.get("width"))
    assert glibcs == 4 * others


def test_a_time_from_a_slower_run_is_not_taken_for_a_slower_build(harness):
    def start_up(allocator, run, ms):
        metrics = {"first_call_ms": [ms] * 5, "context_ms": [ms] * 5}
        rounds = {name: [1000 * run + it for it in range(1, 6)] for name in metrics}
        fields = {"measures": list(metrics), "metrics": metrics, "rounds": rounds}
        return cell("timing/start_up", 5, OLD, allocator=allocator, **fields)

    write_run(harness, [start_up("glibc", 1, 100), start_up("slower", 1, 110)], days_ago=2)
    write_run(harness, [start_up("glibc", 2, 200), start_up("alike", 2, 200)], days_ago=1)
    alone = write_run(harness, [start_up("alone", 3, 50)])
    target = harness.folder / "out"
    harness("report", harness.results, "--publish-to", target)

    rows = re.findall(r"^\| (\w+)[^|]*\| (\d+\??) \|$", (target / "README.md").read_text(), re.M)
    assert dict(rows) == {"glibc": "300", "alike": "300", "slower": "330", "alone": "100?"}
    assert "are adjusted" in (target / "README.md").read_text()
    assert "are adjusted" not in " ".join(harness("report", alone).out.split())
    (page,) = (it.read_text() for it in target.glob("details/driver-*.md"))
    (row,) = (it for it in page.splitlines() if "context_ms" in it)
    assert re.findall(r"\[(.*?)\]", row) == ["150 (10)", "200 (5) +0%", "50 (5)", "110 (5) +10%"]
    assert "These times are from several runs" in page
