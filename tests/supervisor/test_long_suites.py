"""What keeps a long suite short: shared trials, trials on record, and plain known failures."""

import pytest

from allocmatrix.plan.cells import Request
from allocmatrix.plan.estimate import Estimate, published_cells
from allocmatrix.plan.planner import make_plan
from harness import call

SUITE = "  long: {trials: 4, enough-trials: 8, confirm-trials: 6, known-trials: 2, rows: [{}]}\n"
KNOWN = """issues:
  listed:
    where: {case: outcome/*}
    signature: [{outcome: fail, message: "*"}, {outcome: crash, phase: run, message: "*"}]
    cause: Its cause.
    workaround: Its cure.
"""


def trials_of(case, toolkit="12.9", cases="*", **options):
    selectors = {"case": (cases,), "allocator": ("tcmalloc",), "driver": ("installed",)}
    selectors |= {"platform": ("host",), "cudart": ("shared",), "tool": ("native",)}
    plan = make_plan(Request(suite="nightly", selectors=selectors, **options))
    cells = (it for it in plan.cells if (it.case, it.toolkit) == (case, toolkit))
    return max(plan.cells[cell].trials for cell in cells)


def test_a_member_has_fewer_fresh_trials_only_where_mixed_cells_supply_the_rest():
    assert trials_of("churn/pitched") == 3
    assert trials_of("memory/managed", toolkit="13.0") == 1
    assert trials_of("churn/pitched", cases="churn/*") == 12
    assert trials_of("fork/after_first_call") == 12
    assert trials_of("churn/pitched", trials=29) == 29
    assert trials_of("churn/pitched", trials=29, fresh_trials=2) == 2


def test_the_first_night_on_the_host_is_estimated_below_two_hours():
    plan = make_plan(Request(suite="nightly", selectors={"platform": ("host",)}))
    assert Estimate(plan, 1, 16, published_cells()).seconds() < 2 * 3600


def test_cells_with_nothing_on_record_go_first_and_those_with_enough_get_one_trial(harness):
    matrix = harness.matrix(SUITE)

    def night(*words):
        options = ["--matrix", matrix, "--suite=long", "--case=outcome/passes", "-j1", "--json"]
        result = harness("run", *options, *words)
        return {cell["allocator"]: cell["trials"] for cell in result.cells()}, result.err

    assert [night()[0] for _ in range(2)] == [{"glibc": 4}] * 2
    trials, said = night("--allocator=*")
    assert trials == {"glibc": 1, "tcmalloc": 4}
    assert "first the 1 of 2 cells that have nothing on record" in said
    assert night("--trials=3")[0] == {"glibc": 3}


@pytest.mark.parametrize(
    ("case", "known", "words", "confirming"),
    [
        ("check_fails", KNOWN, [], 2),
        ("check_fails", KNOWN, ["--confirm-trials=5"], 5),
        ("check_fails", "issues: {}", [], 6),
        ("flakes", KNOWN, ["--seed=5", "--trials=20"], 6),
    ],
)
def test_only_a_known_failure_that_came_every_time_is_confirmed_briefly(
    harness, case, known, words, confirming
):
    options = ["--matrix", harness.matrix(SUITE, known), "--suite=long", f"--case=outcome/{case}"]
    cell = harness("run", *options, *words, "--json").cell()
    assert (cell["confirming"]["trials"], cell["new_failure"]) == (confirming, known != KNOWN)


def test_doubt_about_a_native_cell_does_not_prolong_the_audit(harness):
    matrix = harness.matrix(SUITE, KNOWN.replace("outcome/*", "outcome/*, tool: audit"))
    options = ["--suite=long", "--case=outcome/check_fails", "--tool=native", "--tool=audit"]
    cells = harness("run", "--json", "--matrix", matrix, *options).cells()
    assert {it["tool"]: it["confirming"]["trials"] for it in cells} == {"native": 6, "audit": 2}


@pytest.mark.parametrize(("words", "confirming"), [([], 2), (["--confirm-trials=6"], 6)])
def test_a_bundle_heeds_confirm_trials_that_equal_the_suites(harness, words, confirming):
    options = ["--matrix", harness.matrix(SUITE, KNOWN), "--suite=long"]
    bundle = harness.folder / "b.tar"
    assert harness("bundle", *options, "--case=outcome/check_fails", "-o", bundle).code == 0
    call("tar", "-xf", bundle, cwd=harness.folder)
    result = call("allocmatrix-bundle/run", "--json", *words, cwd=harness.folder)
    assert result.cell()["confirming"]["trials"] == confirming
