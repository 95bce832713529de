"""Whenever a run is cut short, its finished cells stay, and --resume does just the rest."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import DOUBLES, call, require, tampering, wait_until

CASES = ("outcome/passes", "outcome/loops", "outcome/check_fails")
EFFORT = ("--trials=3", "--confirm-trials=30", "--duration=0.02")
CELLS = (*DOUBLES, "--allocator=*", *EFFORT, *(f"--case={case}" for case in CASES))
ENDINGS = [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.killpg, signal.SIGINT)]


@pytest.fixture(scope="module")
def bundle(module_harness):
    archive = module_harness.folder / "b.tar"
    hang = "--case=outcome/hangs_in_grandchild"
    assert module_harness("bundle", *CELLS, hang, "-o", archive).code == 0
    call("tar", "-xf", archive, cwd=module_harness.folder)
    return module_harness.folder / "allocmatrix-bundle"


def from_bundle(bundle, harness, *cases):
    return [bundle / "run", "--results", harness.results, *(f"--case={it}" for it in cases)]


def start(command, harness):
    """Its trials' folders, and so their environments, are below the test's own."""
    return subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"TMPDIR": str(harness.folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def trial_processes(harness):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            found += [path] * (f"ALLOCMATRIX_TRIAL={harness.folder}/".encode() in path.read_bytes())
    return found


def read(bundle, record):
    """Trials by cell, from the judge, which must find no damage."""
    result = call(bundle / "bin" / "allocmatrix-judge", "report", "--format=json", record)
    assert not [it for it in result.json["problems"] if record.name in it]
    return {cell["id"]: cell["trials"] for cell in result.cells()}


def assert_whole(cells):
    assert len(cells) == 2 * len(CASES)
    for cell in cells:
        fails = cell["case"] == "outcome/check_fails"
        found = (cell["verdict"], cell["trials"], cell["confirming"]["trials"])
        assert found == (("fail", 33, 30) if fails else ("pass", 3, 0)), cell["id"]


@pytest.mark.slow
@pytest.mark.parametrize(("way", "kills"), [("bundle", 92), ("run", 8)])
def test_a_hundred_kills_at_seeded_moments(harness, bundle, way, kills):
    chance = random.Random(way)
    command = from_bundle(bundle, harness, *CASES)
    command = [*(command if way == "bundle" else harness.command("run", *CELLS)), "--resume"]
    begun = time.monotonic()
    assert start(command, harness).wait() == 1
    span = time.monotonic() - begun

    before, cut_short = {}, 0
    while kills:
        process = start(command, harness)
        # Most moments should fall on the sweep, and not on Python's start.
        time.sleep(span * (chance.random() * 0.7 if way == "bundle" else chance.random() ** 0.4))
        send, number = chance.choice(ENDINGS)
        with contextlib.suppress(ProcessLookupError):
            send(process.pid, number)
        kills -= process.wait() != 1
        record = max(harness.results.glob("*.jsonl"), key=lambda it: it.stat().st_mtime_ns)
        now = read(bundle, record)
        assert all(now[cell] >= trials for cell, trials in before.get(record, {}).items())
        before[record] = now
        if way == "run":  # or after one kill in the build, all others would fall on its repair
            assert harness("bundle", *CELLS, "-o", harness.folder / "b.tar").code == 0
    assert start(command, harness).wait() == 1

    for record in harness.results.glob("*.jsonl"):
        header, *cells = map(json.loads, record.read_text().splitlines())
        assert header["finished"]
        assert_whole(cells)
        cut_short += len(header.get("resumed", ()))
    assert cut_short
    assert not trial_processes(harness)


def reboot(record):
    """As far as a record can tell, with half a line and the zeros that a disk may leave."""
    header, _, rest = record.read_text().partition("\n")
    earlier = json.loads(header) | {"boot": "another"}
    record.write_text(f'{json.dumps(earlier)}\n{rest}{{"id":"case=outc\0\0\0')


def has_escaped(environ):
    """The grandchild ignores SIGTERM once it has left the session."""
    with contextlib.suppress(OSError):
        ignored = (environ.parent / "status").read_text().partition("SigIgn:")[2].split()[0]
        return int(ignored, 16) >> (signal.SIGTERM - 1) & 1
    return False


def test_the_cell_that_a_host_went_down_under_is_named_and_not_run_a_third_time(harness, bundle):
    hang = "outcome/hangs_in_grandchild"
    command = [*from_bundle(bundle, harness, hang), "--allocator=glibc", "--resume"]
    for _ in range(2):
        earlier = set(trial_processes(harness))
        process = start(command, harness)
        wait_until(lambda: any(map(has_escaped, set(trial_processes(harness)) - earlier)))  # noqa: B023
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        reboot(harness.record())
    assert trial_processes(harness)

    result = call(*command, "--json", env={"TMPDIR": harness.folder})
    assert f"Running when the host went down: case={hang},allocator=glibc," in result.err
    assert result.code == 3
    assert "went down twice" in result.cell()["not_tested"]
    assert [it["running"] for it in result.json["runs"][0]["resumed"]] == [
        [result.cell()["id"]]
    ] * 2
    assert (
        f"The host went down while this cell ran: case={hang},"
        in harness("report", harness.results).out
    )
    wait_until(lambda: not trial_processes(harness))


def test_a_run_that_ended_in_a_case_that_faults_the_gpu_has_no_answer(
    harness, fake_driver, monkeypatch
):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fake_driver()))
    tally = harness.folder / "tally"
    matrix = harness.matrix(f"envs: {{stay: {{TALLY_FILE: {tally}, STAY: 1}}}}\n")
    cases = ["--case=driver/faults", "--case=outcome/passes", "--env=stay", "--fault-gpu"]
    with start(harness.command("run", "--matrix", matrix, *cases), harness) as process:
        wait_until(lambda: tally.exists() and tally.read_text())
        os.killpg(process.pid, signal.SIGKILL)
    result = harness("run", "--resume", "--json", env={"TMPDIR": harness.folder})
    assert (result.code, tally.read_text()) == (3, ".")
    assert "faults the GPU" in result.cell(case="driver/faults")["not_tested"]


def unfinish(record, keep, **changes):
    header, *cells = record.read_text().splitlines(keepends=True)
    header = {k: v for k, v in json.loads(header).items() if k not in ("finished", "cells")}
    record.write_text("".join([json.dumps(header | changes) + "\n", *cells[:keep]]))


def test_a_bare_resume_takes_the_options_from_the_record(harness):
    assert harness("run", *CELLS).code == 1
    unfinish(harness.record(), keep=3)
    result = harness("run", "--resume", "--json", cwd=harness.folder)
    assert "which has 3 cells" in result.err
    assert_whole(result.cells())
    assert harness.record()


@pytest.mark.parametrize(
    ("changes", "more", "code", "cause"),
    [
        ({"kernel_module": "1.2"}, [], 0, "A new run starts, because"),
        ({}, ["--duration=0.03"], 2, "is unfinished, but it had other options"),
    ],
)
def test_a_run_is_not_resumed_as_another_test(harness, bundle, changes, more, code, cause):
    command = from_bundle(bundle, harness, "outcome/loops")
    call(*command)
    old = harness.record()
    unfinish(old, keep=1, **changes)
    text = old.read_text()
    result = call(*command, *more, "--resume")
    assert cause in result.err
    assert (result.code, old.read_text()) == (code, text)


@pytest.mark.parametrize(
    ("changes", "tail", "cause"),
    [({"schema": 2}, "", ":1: the record has a newer"), ({}, '{"id', ":3: the line is damaged")],
)
def test_resuming_names_what_it_cannot_read(harness, bundle, changes, tail, cause):
    command = from_bundle(bundle, harness, "outcome/loops")
    call(*command)
    old = harness.record()
    unfinish(old, keep=1, **changes)
    old.write_text(old.read_text() + tail)
    assert f"Passed over: {old}{cause}" in call(*command, "--resume").err


def test_a_live_run_is_left_alone(harness, bundle):
    command = [*from_bundle(bundle, harness, "outcome/hangs_in_grandchild"), "--allocator=glibc"]
    with start(command, harness) as first:
        theirs = wait_until(lambda: len(it := trial_processes(harness)) > 1 and set(it))
        second = call(*command, "--resume", env={"TMPDIR": harness.folder})
        survivors = set(trial_processes(harness))
        first.terminate()
    assert (second.code, "is still running" in second.err) == (2, True)
    assert theirs <= survivors


def test_a_run_is_resumed_where_there_are_no_file_locks(harness, bundle):
    log = harness.folder / "calls"
    command = from_bundle(bundle, harness, *CASES)
    with start([*command, "--jobs=1"], harness) as first:
        records = harness.results.glob
        wait_until(lambda: any('"verdict"' in it.read_text() for it in records("*.jsonl")))
        os.killpg(first.pid, signal.SIGKILL)
    result = call(*tampering(log, "flock:error=ENOLCK"), *command, "--resume", "--json")
    assert "ENOLCK" in log.read_text()
    assert "Resuming" in result.err
    assert_whole(result.cells())


def test_a_ctrl_z_as_a_trial_starts_is_no_hang(harness, bundle):
    log = harness.folder / "calls"
    command = [*from_bundle(bundle, harness, "outcome/passes"), "--allocator=glibc", "--json"]
    # There the trial leaves the group of processes that `fg` would continue.
    stopping = tampering(log, "setpgid:signal=SIGTSTP")
    result = call(*stopping, *command, "--trials=1", "--confirm-trials=0", "--timeout=10")
    assert "SIGTSTP" in log.read_text()
    assert result.cell()["verdict"] == "pass"


def test_a_full_disk_loses_no_finished_cell(harness, bundle):
    require(call("unshare", "-rm", "true").code == 0, "a mount namespace")
    harness.results.mkdir()
    script = """folder=$1; shift
        mount -t tmpfs -o size=48k none "$folder" || exit
        "$@" --json > full.json 2> full.txt; echo $? > code
        cp "$folder"/*.jsonl full.jsonl
        mount -o remount,size=9m "$folder" && "$@" --resume --json"""
    command = from_bundle(bundle, harness, *CASES)
    result = call(
        "unshare", "-rm", "sh", "-c", script, "", harness.results, *command, cwd=harness.folder
    )
    assert "No space left on device" in (harness.folder / "full.txt").read_text()
    assert int((harness.folder / "code").read_text()) in (1, 3)
    assert read(bundle, harness.folder / "full.jsonl")
    assert "Resuming" in result.err
    assert_whole(result.cells())


@pytest.mark.slow
def test_two_runs_at_once_share_the_cache_and_the_results(harness, bundle):
    commands = [harness.command("run", *CELLS)] * 2 + [from_bundle(bundle, harness, *CASES)]
    assert [it.wait() for it in [start(command, harness) for command in commands]] == [1, 1, 1]
    report = harness("report", "--json", harness.results)
    assert (report.code, len(report.json["runs"])) == (0, 3)
    assert {cell["trials"] for cell in report.cells()} == {9, 99}


@pytest.mark.slow
def test_what_a_killed_build_wrote_is_made_again(harness):
    cell = harness.doubles("outcome/passes").cell()
    stage = Path(cell["environment"]["LD_LIBRARY_PATH"].split(":")[0]).parent
    (stage.parent / "unfinished").touch()
    os.utime(stage.parent / "unfinished", ns=(0, time.time_ns() - 10**7))
    (program,) = stage.glob("cases/none-none/outcome/passes")
    program.write_bytes(program.read_bytes()[:999])
    assert harness.doubles("outcome/passes").cell()["verdict"] == "pass"
