"""Runs a built plan through CTest, and calls the judge."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from allocmatrix.build import Build, cores, end_with_parent, follow
from allocmatrix.container_cleanup import OWNER_VARIABLE, remove_containers_of
from allocmatrix.errors import NoAnswer
from allocmatrix.files import say

_WIDEST = 32


def judge(build: Build, verb: str, *arguments: str | Path) -> list[str | Path]:
    """The judge's command line."""
    known = f"--known={build.stage.folder / 'known-issues.json'}"
    return [build.program("judge"), verb, known, *arguments]


def run_cells(build: Build, jobs: int | None) -> str:
    """Returns the path of the record."""
    supervisor = build.program("cell")
    resources = build.folder / "gpus.json"
    begun = subprocess.run([supervisor, "begin", resources], stdout=subprocess.PIPE, check=False)
    if begun.returncode:
        raise SystemExit(begun.returncode if begun.returncode > 0 else NoAnswer.exit_code)
    record = os.fsdecode(begun.stdout.rstrip(b"\n"))
    run = {"ALLOCMATRIX_RUN": record, OWNER_VARIABLE: str(os.getpid())}
    width = str(jobs or min(max(cores(), 2), _WIDEST))

    ctest: list[str | Path] = [build.cmake / "ctest", "--test-dir", build.folder, "-j", width]
    ctest += ["--resource-spec-file", resources, "--no-label-summary"]
    try:
        # CTest's own exit code adds nothing: a cell that left no record is judged invalid.
        _, output = follow(ctest, "Screening", r" *(\d+)/(\d+) Test", run)
        if not any(" tests passed" in line for line in output):
            say("".join(output[-20:]).rstrip())
        finish: list[str | Path] = [supervisor, "finish", "all", width]
        subprocess.run(finish, env=os.environ | run, preexec_fn=end_with_parent, check=False)
    except KeyboardInterrupt:
        say(f"\nInterrupted. The cells that finished are in {record}")
        if build.has_platforms:
            remove_containers_of(Path(record).stem)
        raise
    return record


def exit_code(command: Sequence[str | Path]) -> int:
    code = subprocess.run(command, check=False).returncode
    return code if code >= 0 else NoAnswer.exit_code
