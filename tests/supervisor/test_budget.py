"""--budget, the order of a sweep, the fast screen and the estimate."""

import itertools

import pytest

from allocmatrix.plan.cells import Request
from allocmatrix.plan.estimate import Estimate, published_cells
from allocmatrix.plan.ordering import in_blocks
from allocmatrix.plan.planner import make_plan
from harness import DOUBLES, call


def test_the_budget_goes_to_the_cell_with_the_least_evidence(harness):
    cells = ["outcome/loops", "--duration=0.05", "--jobs=1"]
    assert harness.doubles(*cells).code == 0
    record = harness.record()
    record.write_text(record.read_text().replace('"count":1,', '"count":100000,'))
    result = harness.doubles(*cells, "--allocator=*", "--budget=2s")
    assert result.code == 0
    assert result.cell(allocator="tcmalloc")["trials"] > 1
    # The last moments may fit nothing else.
    assert result.cell(allocator="glibc")["trials"] <= 1
    assert result.json["runs"][0]["budget"] == 2


def test_evidence_of_another_fingerprint_does_not_count(harness):
    harness.doubles("outcome/loops", "--duration=0.01", "--trials=1")
    record = harness.record()
    record.write_text(record.read_text().replace('"count":1,', '"count":100000,'))
    result = harness.doubles("outcome/loops", "--duration=0.05", "--allocator=*", "--budget=2s")
    assert all(cell["trials"] for cell in result.cells())


def test_a_failure_ends_its_screening_is_confirmed_and_is_not_outweighed_later(harness):
    for _ in range(2):
        result = harness.doubles("outcome/check_fails", "--case=outcome/passes", "--budget=2s")
        assert result.code == 1
        failing = result.cell(case="outcome/check_fails")
        assert (failing["trials"], failing["confirming"]["trials"]) == (3, 2)
        assert result.cell(case="outcome/passes")["trials"] > 3


def test_a_cell_that_the_budget_leaves_out_still_serves_as_a_control(harness, fake_driver):
    cells = ["driver/initialises", "--allocator=*", "--jobs=1"]
    env = {"LD_LIBRARY_PATH": fake_driver(ERROR_UNDER_TCMALLOC=999)}
    harness.doubles(*cells, env=env)
    record = harness.record()
    record.write_text(record.read_text().replace('"count":3,', '"count":100000,'))
    # The passing case takes all the time that the failing cell leaves.
    result = harness.doubles(*cells, "--case=outcome/passes", "--budget=2s", env=env)
    failing = result.cell(case="driver/initialises", allocator="tcmalloc")
    assert [(it["allocator"], it["trials"]) for it in failing["controls"]] == [("glibc", 2)]
    assert (result.code, result.json["counts"]["invalid"]) == (1, 0)


def test_a_supervisor_that_dies_leaves_no_answer_although_later_trials_pass(harness):
    matrix = harness.matrix(f"envs: {{once: {{ONCE_FILE: {harness.folder}/died}}}}\n")
    cells = ["--matrix", matrix, "--case=supervisor/*", "--case=outcome/passes", "--env=once"]
    result = harness("run", "--json", *cells, "--budget=2s")
    assert (result.code, result.json["problems"]) == (3, ["the run did not finish"])
    assert result.json["counts"]["passed"] == 2


def test_a_cell_that_does_not_fit_is_not_tested_and_no_trial_is_cut(harness):
    cells = ["outcome/loops", "--case=outcome/passes", "--duration=2.1"]
    result = harness.doubles(*cells, "--budget=2")
    assert result.code == 3
    assert "the budget ran out" in result.cell(case="outcome/loops")["not_tested"]
    assert result.cell(case="outcome/passes")["verdict"] == "pass"

    harness.doubles(*cells)
    result = harness.doubles(*cells, "--budget=2")
    assert result.code == 0
    assert "earlier records" in result.cell(case="outcome/loops", verdict="skip")["reason"]


def test_a_bundle_reads_a_budget_as_run_does(harness):
    cells = [*DOUBLES, "--case=outcome/passes"]
    assert harness("bundle", *cells, "-o", harness.folder / "b.tar").code == 0
    call("tar", "-xf", "b.tar", cwd=harness.folder)

    def both(*options):
        bundled = call("allocmatrix-bundle/run", "--json", *options, cwd=harness.folder)
        return bundled, harness("run", "--json", *cells, *options)

    for result in both("--budget=0.01M0.6s"):
        assert result.json["runs"][0]["budget"] == pytest.approx(1.2)
        assert result.cell()["trials"] > 1
    for bad in ("0", "soon", "5d", "-3m", "1m30", "nan", ""):
        assert [it.code for it in both(f"--budget={bad}")] == [2, 2], bad
    assert all("--trials" in it.err for it in both("--budget=5s", "--trials=3"))


def test_the_start_of_a_sweep_covers_every_case_and_every_value():
    plan = make_plan(Request(suite="nightly"))
    blocks = in_blocks(plan)
    order = list(itertools.chain(*blocks))
    assert sorted(order) == list(plan.cells)

    def values(cells):
        return {value for cell in cells for value in enumerate(cell)}

    assert values(order[: len(order) // 50]) == values(order)
    assert len(blocks) < 10
    for block in blocks:
        assert len({plan.matrix.cases[cell.case].starts_cold for cell in block}) == 1


def test_a_short_sweep_changes_from_cold_to_warm_once_and_ends_on_its_short_cells():
    cases = ("first_call/cu_init", "churn/constant_size", "bounds/read_inside_pool")
    plan = make_plan(Request(selectors={"case": cases}, exact=True))
    assert [[cell.case for cell in block] for block in in_blocks(plan)] == [
        [cases[0]] * 4,
        [cases[1]] * 4 + [cases[2]] * 4,
    ]


def test_the_fast_screen_is_another_cell_with_another_fingerprint(harness):
    options = ["--case=entry_points/posix_alignment", "--allocator=glibc", "--env=plain"]
    result = harness("run", "--json", *options, "--env=fast-screen")
    plain, fast = result.cell(env="plain"), result.cell(env="fast-screen")
    assert fast["environment"]["CUDA_DEVICE_MAX_CONNECTIONS"] == "1"
    assert "CUDA_DEVICE_MAX_CONNECTIONS" not in plain["environment"]
    assert plain["fingerprint"] != fast["fingerprint"]
    for suite in ("quick", "nightly", "full", "soak"):
        assert all(cell.env != "fast-screen" for cell in make_plan(Request(suite=suite)).cells)


def test_the_estimate_counts_loops_confirming_and_what_this_host_skips():
    def seconds(case, gpus, **request):
        plan = make_plan(Request(selectors={"case": (case,)}, exact=True, **request))
        return Estimate(plan, gpus, 16, published_cells()).seconds()

    assert seconds("churn/pitched", 1, duration=600) == pytest.approx(600, rel=0.02)
    assert seconds("churn/pitched", 0, duration=600) < 5
    race = "teardown/busy_threads"
    more = seconds(race, 1, confirm_trials=100) - seconds(race, 1, confirm_trials=0)
    assert more == pytest.approx(400 / 5, rel=0.25)
