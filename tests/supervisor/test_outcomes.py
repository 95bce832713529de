"""The supervisor, on programs that yield each outcome on purpose."""

import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import DOUBLES, is_alive, wait_until


@pytest.fixture(scope="module")
def run(module_harness):
    # The timeout is spent in full by the two cases that hang, and must be ample for the others.
    options = ["--timeout", "3", "--duration", "0.1", "--seed", "1", "--confirm-trials", "1"]
    return module_harness.doubles("outcome/*", *options, env={"SECRET": "hunter2"})


def outcome(run, name):
    (entry,) = run.cell(case=f"outcome/{name}")["outcomes"]
    return entry


def frames(entry):
    return [frame for stack in entry["stacks"] for frame in stack]


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("passes", "pass"),
        ("loops", "pass"),
        ("check_fails", "fail check in run: found != 7"),
        ("exits_with_error", "fail exit 5 in run: cannot open file at ADDR"),
        ("exits_early", "fail exit 0 in run: exited before the case's end"),
        ("corrupts", "corrupt in run: the data is wrong"),
        ("crashes_loading", "crash SIGILL in load"),
        ("crashes_after_success", "crash SIGSEGV in exit"),
        ("exits_past_a_fault", "crash SIGSEGV in exit"),
        ("exits_at_a_fault", "crash SIGSEGV in exit"),
        ("crashes_unwitnessed", "crash SIGSEGV in run"),
        ("child_crashes", "crash SIGABRT in run"),
        ("hangs_in_grandchild", "hang in run"),
        ("floods", "hang in run"),
    ],
)
def test_signature(run, name, signature):
    assert outcome(run, name)["signature"] == signature
    assert run.cell(case=f"outcome/{name}")["verdict"] == signature.split()[0].rstrip(":")


def test_a_new_failure_is_exit_1(run):
    assert run.code == run.json["exit_code"] == 1


def test_a_skip_names_what_is_missing_and_counts_no_trial(run):
    cell = run.cell(case="outcome/skips")
    assert (cell["verdict"], cell["reason"], cell["trials"]) == ("skip", "needs a teapot", 0)


def test_every_cell_has_the_promised_fields(run):
    promised = """id case allocator link toolkit cudart driver platform verdict trials failures
        reason outcomes proof libcuda_version kernel_module gpu metrics replay"""
    for cell in run.cells():
        assert cell.keys() >= set(promised.split())
        assert cell["proof"].keys() >= {"malloc", "libcuda"}


def test_a_comparison_prints_both_values(run):
    assert "6 != 7" in outcome(run, "check_fails")["log"]


def test_metrics_are_kept(run):
    assert run.cell(case="outcome/passes")["metrics"]["answer"] == [42]
    assert run.cell(case="outcome/loops")["metrics"]["iterations"][0] >= 2


def test_a_crash_has_its_own_stack_and_nothing_of_the_witness(run):
    stack = frames(outcome(run, "crashes_after_success"))
    assert all(re.match(r"[\w.-]+\+0x[0-9a-f]+", frame) for frame in stack)
    assert any("(crash_late)" in frame for frame in stack)
    assert not any("witness" in frame for frame in stack)


def test_a_frame_outside_every_library_names_none(run):
    assert frames(outcome(run, "jumps_to_the_stack"))[0].startswith("?+0x")


def test_a_missed_stack_comes_from_a_rerun_that_is_not_counted(run):
    entry = outcome(run, "crashes_unwitnessed")
    assert any("(crash_in_worker)" in frame for frame in frames(entry))
    assert entry["count"] == 2


def test_a_hang_shows_the_grandchild_and_kills_it(run):
    entry = outcome(run, "hangs_in_grandchild")
    assert any("(wait_for_ever)" in frame for frame in frames(entry))
    assert not is_alive(int(re.search(r"grandchild (\d+)", entry["log"])[1]))


def test_a_child_that_is_left_behind_neither_blocks_nor_survives(run):
    entry = outcome(run, "leaves_a_child")
    assert entry["outcome"] == "fail"
    assert not is_alive(int(re.search(r"child (\d+)", entry["log"])[1]))


def test_a_flood_is_capped_and_made_harmless(run):
    log = outcome(run, "floods")["log"]
    assert log.startswith("the first line\n")
    assert "bytes left out" in log
    assert len(log) < 8192
    assert "\033" not in log


def test_the_environment_is_scrubbed_and_recorded(run):
    log = outcome(run, "shows_environment")["log"]
    seen = dict(line.split("=", 1) for line in log.splitlines())
    recorded = run.cell(case="outcome/shows_environment")["environment"]
    assert "hunter2" not in run.out
    assert recorded.items() <= seen.items()
    assert seen.keys() - recorded.keys() == {"ALLOCMATRIX_TRIAL", "LD_DEBUG", "LD_DEBUG_OUTPUT"}
    assert not Path(seen["ALLOCMATRIX_TRIAL"]).exists()


def test_the_harness_sets_no_visible_devices_by_itself(harness, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    result = harness.doubles("outcome/shows_environment")
    assert "CUDA_VISIBLE_DEVICES" not in outcome(result, "shows_environment")["log"]


def test_a_seed_fixes_the_random_numbers(harness):
    def numbers(seed):
        result = harness.doubles("outcome/loops", "--duration=0.01", "--seed", seed, "--trials=2")
        return result.cell()["metrics"]["random"]

    first, second = numbers(7)
    assert first != second
    assert numbers(8)[0] == second


def test_the_replay_command_repeats_the_failure(harness):
    first = harness.doubles("outcome/flakes", "--trials", "20", "--seed", "100").cell()
    failing = first["outcomes"][0]
    replay = shlex.split(first["replay"])
    assert replay[0] == "./allocmatrix"
    again = harness(*replay[1:], "--json", "--trials", "1").cell()
    assert again["id"] == first["id"]
    assert again["outcomes"][0]["seed"] == failing["seed"]
    assert again["outcomes"][0]["count"] > again["outcomes"][0]["confirming"]


def test_a_run_in_which_everything_is_skipped_is_no_success(harness):
    result = harness.doubles("outcome/skips")
    assert result.code == 3
    assert "nothing was verified" in result.json["problems"]


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


def test_an_interrupt_leaves_no_process_and_keeps_the_finished_cells(harness):
    cases = ["--case", "outcome/passes", "--case", "outcome/hangs_in_grandchild"]
    command = harness.command("run", *DOUBLES, *cases, "--timeout", "600")

    def hanging():
        try:
            below = descendants(process.pid)
            names = [Path(f"/proc/{pid}/comm").read_text() for pid in below]
        except OSError:
            return None
        finished = any('"verdict"' in it.read_text() for it in harness.results.glob("*.jsonl"))
        return finished and sum(name.startswith("hangs_in") for name in names) >= 2 and below

    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            started = wait_until(hanging)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    wait_until(lambda: not any(map(is_alive, started)))
    report = harness("report", "--json", harness.results)
    assert report.cell(case="outcome/passes")["verdict"] == "pass"
