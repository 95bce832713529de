"""Prepares a build folder, and has CMake build it."""

import contextlib
import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from allocmatrix import toolchain
from allocmatrix.errors import NoAnswer
from allocmatrix.files import ROOT, cache, locked, say, short_hash, write_if_changed
from allocmatrix.matrix import HOST
from allocmatrix.packages import Store
from allocmatrix.plan import Plan
from allocmatrix.plan_cmake import require_usable, write_plan_cmake, write_toolchain
from allocmatrix.plan_file import write_plan_file
from allocmatrix.stage import Stage, fill_stage

_PLAIN_PROGRESS_SECONDS = 10


@dataclass
class Build:
    folder: Path
    store: Store
    stage: Stage
    lines: list[dict[str, Any]]  # of plan.jsonl
    cmake: Path = Path()  # the folder that holds cmake and ctest

    @property
    def has_platforms(self) -> bool:
        return any(line["platform"] != HOST for line in self.lines)

    def program(self, name: str) -> Path:
        return self.stage.folder / "bin" / f"allocmatrix-{name}"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def end_with_parent() -> None:
    """For a child: if we are killed, a sweep must not go on holding the GPU."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, ctypes.c_ulong(signal.SIGTERM))


def prepare(plan: Plan, folder: Path, launcher: str) -> Build:
    """Fetches what the plan needs, and writes the files that CMake and the supervisor read."""
    require_usable(ROOT)
    require_usable(folder)
    store = Store(plan.matrix.path, plan.request.offline)
    stage = fill_stage(plan, store, folder / "stage")
    lines = write_plan_file(plan, stage, launcher)
    write_toolchain(folder, toolchain.variables(store))
    write_plan_cmake(folder, plan, stage)
    return Build(folder, store, stage, lines)


@contextlib.contextmanager
def built(plan: Plan, launcher: str) -> Iterator[Build]:
    """Builds the plan in the cache, and keeps the folder to this process while it is in use."""
    # A plan without cells has a folder of its own, so that `report` never waits for a sweep.
    purpose = "cells" if plan.cells else "harness"
    folder = cache() / "builds" / f"{purpose}-{short_hash(str(ROOT))}"
    with locked(folder, "the build folder"):
        build = prepare(plan, folder, launcher)
        build.cmake = toolchain.cmake_folder(build.store)
        _configure(build)
        command = [str(build.cmake / "cmake"), "--build", str(folder), "--parallel", str(cores())]
        _require(*follow(command, "Building", r"\[ *(\d+)(?:/(\d+)|%)\]"))
        yield build


def _configure(build: Build) -> None:
    """Only a new folder needs it: after that, the build notices a changed plan by itself."""
    ninja = shutil.which("ninja", path=f"{build.cmake}:{os.environ.get('PATH', '')}")
    command = [str(build.cmake / "cmake"), "-S", str(ROOT), "-B", str(build.folder)]
    command += ["-DALLOCMATRIX_PREPARED=ON"]
    command += ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja}"] if ninja else ["-GUnix Makefiles"]
    setup = "\n".join([*command, toolchain.host_compiler() or ""])
    stamp = build.folder / "configured"
    if stamp.exists() and stamp.read_text() == setup:
        return
    # CMake cannot change a folder's generator or compiler.
    (build.folder / "CMakeCache.txt").unlink(missing_ok=True)
    shutil.rmtree(build.folder / "CMakeFiles", ignore_errors=True)
    _require(*follow(command, "Configuring", r"(?!)"))
    write_if_changed(stamp, setup)


def _require(code: int, output: list[str]) -> None:
    if code:
        raise NoAnswer("the build failed:\n" + "".join(output[-60:]).rstrip())


def follow(
    command: Sequence[str | Path], title: str, progress: str, extra: dict[str, str] | None = None
) -> tuple[int, list[str]]:
    """Runs a tool and shows its progress in place of its output, which is returned with its code.

    `progress` finds how many steps are done, and of how many if not of 100.
    """
    # The caller's own preloaded allocator has no business in the compiler.
    environment = {name: text for name, text in os.environ.items() if name != "LD_PRELOAD"}
    output = []
    bar: tqdm[Any] | None = None
    shown = time.monotonic()
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment | {"NINJA_STATUS": "[%f/%t] "} | (extra or {}),
        errors="replace",
        preexec_fn=end_with_parent,  # noqa: PLW1509
    ) as tool:
        try:
            for line in tool.stdout or ():
                output.append(line)
                found = re.match(progress, line)
                if not found or "Re-" in line or "Built target" in line:
                    continue
                done, total = int(found[1]), int(found[2] or 100)
                if sys.stderr.isatty():
                    bar = tqdm(desc=title, leave=False, unit="") if bar is None else bar
                    bar.total = total
                    bar.update(done - bar.n)
                elif done == total or time.monotonic() - shown >= _PLAIN_PROGRESS_SECONDS:
                    say(f"{title}: {done}/{total}")
                    shown = time.monotonic()
        except BaseException:
            tool.terminate()
            raise
        finally:
            if bar is not None:
                bar.close()
    return tool.returncode, output
