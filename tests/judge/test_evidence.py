"""No evidence is dropped in silence, on invented records."""

import json
import random
import subprocess

import pytest

from harness import copy_of_judge, validate
from invented import NEW, OLD, cell, failing, outcome, write_run

CRASH = failing(20, 20)
HANG = failing(20, 20, "hang", "")
REVISED = {"hashes": {"case": "2"}}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    program = copy_of_judge(tmp_path_factory.mktemp("judge"))

    def ask(verb, *arguments):
        done = subprocess.run(
            [program, verb, "--format=json", *arguments], capture_output=True, check=False
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"code": done.returncode}

    return ask


@pytest.fixture
def check(judge, harness):
    usual = ["--from=580", "--to=595", "--max-age=90"]
    return lambda *options: judge("check", *usual, *options, harness.results)


def on_both(harness, before=20, after=20, days_ago=0, new=NEW, **fields):
    write_run(harness, [cell(outcomes=before, **fields)], days_ago=days_ago)
    return write_run(harness, [cell(outcomes=after, version=new, **fields)], days_ago=days_ago)


def workload(*command, folder="", **fields):
    hashes = {"case": json.dumps([command, fields.get("client")])}
    hashes |= {"folder": folder} if folder else {}
    return {"case": "try/it", "kind": "workload", "command": command, "hashes": hashes} | fields


@pytest.mark.parametrize(
    "other",
    [
        workload("python3", "-m", "b", folder="1"),
        workload("python3", "-m", "a", folder="2"),
        workload("python3", "-m", "a", folder="1", client=["curl"]),
    ],
)
def test_commands_of_one_name_are_different_workloads(harness, judge, check, other):
    on_both(harness, after=CRASH, days_ago=1, **workload("python3", "-m", "a", folder="1"))
    on_both(harness, **other)
    found = check()
    assert [it["state"] for it in found["cells"]] == ["new", "clean"]
    assert "python3 -m a" in found["cells"][0]["label"] != found["cells"][1]["label"]
    report = judge("report", harness.results)
    assert not any(it["older"] for it in report["cells"])
    assert [it["status"] for it in report["standings"]] == ["works", "broken"]


def test_a_script_is_one_workload_in_any_folder_and_its_namesake_another(harness, check):
    def script(folder, contents):
        return workload("./run.sh") | {"folder": folder, "hashes": {"case": contents}}

    write_run(harness, [cell(outcomes=20, **script("/a", "1"))], days_ago=1)
    write_run(harness, [cell(outcomes=CRASH, version=NEW, **script("/b", "1"))], days_ago=1)
    on_both(harness, **script("/c", "2"))
    assert [it["state"] for it in check()["cells"]] == ["new", "clean"]


@pytest.mark.parametrize(
    ("libcuda", "verdict"), [(None, "unknown"), ("libcuda.so.1", "no-regression")]
)
def test_a_program_that_fails_before_it_loads_the_driver_is_no_evidence(
    harness, check, libcuda, verdict
):
    proof = {"libcuda": libcuda, "processes": [{"program": "python3", "count": 1}]}
    on_both(harness, CRASH, CRASH, proof=proof, **workload("python3", "-m", "typo"))
    assert check()["verdict"] == verdict


def test_a_workload_from_before_folders_were_recorded_is_still_compared(harness, check):
    write_run(harness, [cell(**workload("train"))])
    write_run(harness, [cell(version=NEW, **workload("train", folder="1"))])
    assert check()["verdict"] == "no-regression"


@pytest.mark.parametrize(("after", "verdict"), [("1", "no-regression"), ("2", "regressed")])
def test_outputs_are_compared_across_the_sides(harness, check, after, verdict):
    write_run(harness, [cell(output_hash="1", **workload("solve"))])
    write_run(harness, [cell(version=NEW, output_hash=after, **workload("solve"))])
    assert check()["verdict"] == verdict


@pytest.mark.parametrize(
    "date",
    [
        {"days_ago": -365},
        {"days_ago": -1},
        {"started": "2026-02-31T00:00:00Z"},
        {"started": "1970-01-01T00:00:07Z"},
        {"started": "yesterday"},
        {"finished": "9999-01-01T00:00:00Z"},
    ],
)
def test_a_wrong_date_is_named_and_outdates_nothing(harness, judge, check, date):
    on_both(harness)
    wrong = write_run(harness, [cell(version=NEW, **REVISED)], **date)
    found = check()
    assert found["verdict"] == "unknown"
    assert found["headline"].startswith(f"{wrong}: its date")
    write_run(harness, [cell(outcomes=CRASH, version=NEW)])
    assert check()["verdict"] == "regressed"
    report = judge("report", harness.results)
    assert report["code"] == 3
    assert [it["hashes"] for it in report["cells"] if it["older"]] == [REVISED["hashes"]]


def test_a_clock_on_local_time_is_no_problem(harness, check):
    on_both(harness, days_ago=-14 / 24)
    assert check()["verdict"] == "no-regression"


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (REVISED, "case revision"),
        ({"hashes": {"case": "1", "allocator": "2"}}, "allocator build"),
        ({"new": "595.2"}, f"of {NEW}, which also fits 595"),
    ],
)
def test_a_failure_that_is_set_aside_blocks_until_it_is_dismissed(harness, check, later, why):
    failed = on_both(harness, after=CRASH, days_ago=2)
    on_both(harness, days_ago=1, **later)
    found = check()
    validate(found, "check")
    (blocker,) = (it for it in found["set_aside"] if it["blocks"])
    assert (found["verdict"], blocker["failures"]) == ("unknown", 21)
    assert why in blocker["why"]
    assert found["headline"].endswith(f"--dismiss-until {failed.stem}")
    text = harness(
        "check", harness.results, "--from=580", "--to=595", "--dismiss-until", failed.stem
    )
    assert text.code == 0
    assert "1 result (1 failing) for --to" in text.out
    assert "(dismissed)" in text.out
    write_run(harness, [cell(outcomes=CRASH, version=NEW, gpu="Another")])
    assert check(f"--dismiss-until={failed.stem}")["verdict"] == "unknown"


def test_a_failure_that_both_sides_had_is_only_counted(harness, check):
    on_both(harness, CRASH, CRASH, days_ago=1)
    on_both(harness, **REVISED)
    found = check()
    assert found["verdict"] == "no-regression"
    assert [it["side"] for it in found["set_aside"]] == ["to", "from"]


def test_a_test_double_rules_out_no_real_failure(harness, check):
    on_both(harness, after=CRASH, days_ago=1)
    for version in (OLD, NEW):
        double = cell(outcomes=100, version=version, hashes={"case": "1", "libcuda": "fake"})
        write_run(harness, [double], test_double=True)
    assert check()["verdict"] == "unknown"


def test_two_records_with_one_id_are_a_problem(harness, check):
    failed = on_both(harness, after=CRASH)
    write_run(harness, [cell(outcomes=500, version=NEW)], run=failed.stem)
    assert f"{failed}: it is not read" in check()["headline"]


def test_a_rise_is_not_talked_down_by_other_cells(harness, check):
    on_both(harness, failing(20), failing(39))
    assert check()["verdict"] == "regressed"
    for number in range(40):
        on_both(harness, failing(30), failing(30), case=f"b/{number}")
    assert check()["verdict"] == "unknown"


def test_hangs_by_a_short_timeout_are_kept_apart(harness, judge, check):
    write_run(harness, [cell(outcomes=20, timeout=600)])
    write_run(harness, [cell(outcomes=HANG, version=NEW, timeout=0.1)])
    found = check()
    assert found["cells"][0]["because"].endswith("differ in timeout")
    assert "--timeout 600" in found["commands"][0]["command"]
    write_run(harness, [cell(outcomes=20, version=NEW, timeout=600)], days_ago=1)
    write_run(harness, [cell(outcomes=20, version=NEW, timeout=5)], days_ago=1)
    found = check()
    assert (found["verdict"], len(found["set_aside"])) == ("no-regression", 1)
    report = judge("report", harness.results)
    counts = [(it["timeout"], it["trials"], it["failures"]) for it in report["cells"]]
    assert sorted(counts) == [(0.1, 21, 21), (600, 20, 0), (600, 40, 0)]
    assert report["older"] == {"cells": 1, "failing": 1}
    write_run(harness, [cell(outcomes=HANG, version=NEW, timeout=600)])
    assert check()["verdict"] == "regressed"


def test_cases_that_use_no_gpu_vouch_only_for_themselves(harness, check):
    on_both(harness, needs=[])
    assert "uses a GPU" in check()["headline"]
    assert check("--select=case=a/it")["verdict"] == "no-regression"
    assert check("--select=case=*")["verdict"] == "unknown"
    on_both(harness, case="a/kernel", allocator="tcmalloc", needs=["device"])
    assert check()["verdict"] == "no-regression"
    both = ["--select=allocator=glibc", "--select=allocator=tcmalloc"]
    assert check(*both)["headline"].startswith("--allocator glibc: none")
    on_both(harness, needs=[], **workload("train"))
    assert check(*both)["verdict"] == "no-regression"


def test_the_released_containers_never_used_the_new_driver_on_a_gpu(judge, released_runs):
    selectors = ["--select=allocator=jemalloc-system", "--select=platform=debian-12"]
    question = ["--from=580", "--to=595", "--user-mode-only", *selectors]
    assert judge("check", *question, released_runs)["verdict"] == "unknown"


@pytest.mark.parametrize(("own", "shared"), [(failing(9, 20), True), (20, False)])
def test_all_comparable_glibc_evidence_counts(harness, judge, own, shared):
    beside = cell(outcomes=[outcome("pass", 3, 3)])
    suspect = cell(outcomes=failing(2, 3), allocator="tcmalloc", controls=[beside])
    report = judge("report", write_run(harness, [suspect, cell(outcomes=own)]))
    assert report["cells"][1]["shared_with_glibc"] is shared


def regression(choose):
    """What cell() takes on each side."""
    sizes = [{"metrics": {"peak_rss_kib": [it << 10] * 10}} for it in (200, 400)]
    return choose(
        [
            ({}, {"outcomes": CRASH}),
            ({"outcomes": failing(10)}, {"outcomes": failing(60)}),
            ({"output_hash": "1"}, {"output_hash": "2"}),
            sizes,
        ]
    )


def bystander(choose):
    """The cells and the header of a record with nothing comparable to the regression's cell."""
    conditions = [
        REVISED,
        {"case": "a/other"},
        {"hashes": {"case": "1", "allocator": "2"}},
        {"hashes": {"case": "1", "cudart": "2"}},
        {"settings": {"A": "1"}, "fingerprint": "tuned"},
        {"duration": 3},
        {"gpu": "Another"},
        {"env": "other"},
    ]
    outcomes = [1, 500, 500, 500, CRASH, [], [outcome("invalid", 1)]]
    versions = choose([(OLD, NEW), (OLD, NEW), ("580.9", NEW), (OLD, "595.9"), ("580.9", "595.9")])
    changed = [choose(conditions) for _ in range(choose([1, 2]))]
    cells = [
        cell(outcomes=choose(outcomes), version=version, **fields)
        for fields in [*changed, {"case": "a/sound"}]
        for version in versions
    ]
    # On another version, the cell itself is no evidence on the one that regressed.
    cells += [cell(version=versions[1])] * (versions[1] != NEW)
    header = choose([{}] * 6 + [{"days_ago": 5}, {"days_ago": -400}, {"finished": None}])
    return cells, header | {"module": choose(versions)}


def test_no_other_record_turns_regressed_into_no_regression(harness, judge):
    choose = random.Random(1).choice
    verdicts = []
    for _ in range(150):
        paths = [
            write_run(
                harness, [cell(version=version, **it), cell("a/sound", version=version)], days_ago=2
            )
            for version, it in zip((OLD, NEW), regression(choose), strict=True)
        ]
        question = ["--from=580", "--to=595", "--max-age=90", "--user-mode-only"]
        assert judge("check", *question, *paths)["verdict"] == "regressed"
        for _ in range(2):
            cells, header = bystander(choose)
            paths.append(write_run(harness, cells, **header))
            found = judge("check", *question, *paths)
            assert found["verdict"] != "no-regression", paths
            verdicts.append(found["verdict"] if len(found["reasons"]) != 1 else found["headline"])
    # In these, nothing but the rule stood in the way.
    assert sum("set aside" in it for it in verdicts) >= 5


def test_invalid_trials_are_in_no_rate(harness, judge, check):
    write_run(harness, [cell()])
    outcomes = [outcome("crash", 1), outcome("pass", 1), outcome("invalid", 500)]
    path = write_run(harness, [cell(outcomes=outcomes, version=NEW)])
    (found,) = judge("report", path)["cells"]
    assert (found["trials"], found["failure_rate"]) == (502, {"failures": 1, "trials": 2})
    assert "(1/2 screening)" in harness("report", path).out
    reasons = " ".join(check()["reasons"])
    assert "suspect" in reasons
    assert "--max-rate" not in reasons


def test_the_command_for_a_gpu_keeps_a_driver_that_was_added(harness, check):
    write_run(harness, [cell(needs=[])])
    command = ["./allocmatrix", "run", "--add-driver", "next=/opt/next"]
    write_run(harness, [cell(version=NEW, driver="next", needs=[])], command=command)
    assert "--add-driver next=/opt/next" in check("--user-mode-only")["commands"][-1]["command"]
