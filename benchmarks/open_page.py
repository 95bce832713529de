#!/usr/bin/env python3
"""Times how long the HTML page takes to open 20,000 cells in headless Chromium.

The cells are the published ones, dealt out anew over 25 allocators and 8 drivers, so that as many
fail, with stacks as long, as really do. They are written to a temporary folder as a test double.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "runners"), str(ROOT / "tests")]

from allocmatrix import bootstrap  # noqa: E402

CASES, ALLOCATORS, DRIVERS = 100, 25, 8
ROUNDS = 7
AXES = ("case", "allocator", "link", "toolkit", "cudart", "driver", "platform")
USUAL = {"link": "preload", "toolkit": "12.9", "cudart": "shared", "platform": "host"}
USUAL |= {"env": "plain", "tool": "native", "driver": "installed"}
# The second callback comes after the first frame has been laid out and painted.
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
Record = dict[str, Any]


def published() -> tuple[Record, list[list[Record]]]:
    """A header, and for each case its cells on the installed driver."""
    header: Record = {}
    by_case: dict[str, list[Record]] = {}
    for path in sorted((ROOT / "results" / "runs").glob("*.jsonl")):
        first, *cells = map(json.loads, path.read_text().splitlines())
        header = first if first.get("gpus") else header
        for cell in cells:
            if cell["driver"] == "installed" and cell["platform"] == "host":
                by_case.setdefault(cell["case"], []).append(cell)
    return header, list(by_case.values())


def write_records(folder: Path) -> None:
    header, cases = published()
    chance = random.Random(1)
    for driver in range(DRIVERS):
        version = f"{600 + driver}.1"
        run = {"run": f"20270101T00000{driver}Z-00000000", "kernel_module": version}
        lines = [header | run | {"test_double": True, "cells": CASES * ALLOCATORS}]
        for case, allocator in itertools.product(range(CASES), range(ALLOCATORS)):
            pool = cases[case % len(cases)]
            cell = chance.choice(pool) | USUAL | {"hashes": pool[0]["hashes"]}
            cell["case"] += "" if case < len(cases) else f"_{case}"
            cell |= {"allocator": f"allocator-{allocator}", "allocator_version": "1.0"}
            cell |= {"libcuda_version": version, "kernel_module": version}
            cell["fingerprint"] = f"{chance.getrandbits(64):016x}"
            cell["id"] = ",".join(f"{axis}={cell[axis]}" for axis in AXES)
            lines.append(cell)
        text = "".join(json.dumps(line) + "\n" for line in lines)
        (folder / f"{run['run']}.jsonl").write_text(text)


def seconds_to_open(chromium: Any, address: str) -> float:
    """In a fresh tab, from the request to the first frame with every cell in the document."""
    tab = chromium.new_page(viewport={"width": 1920, "height": 1080})
    start = time.perf_counter()
    tab.goto(address)
    tab.evaluate(PAINTED)
    seconds = time.perf_counter() - start
    drawn = tab.evaluate("document.querySelectorAll('.grid [data-cell]').length")
    if drawn != CASES * ALLOCATORS * DRIVERS:
        sys.exit(f"the page drew {drawn} cells")
    tab.close()
    return seconds


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    python = bootstrap.environment_for("test")
    if Path(sys.executable) != python:
        os.execv(python, [str(python), __file__])
    import browser  # type: ignore[import-not-found]

    if not browser.CHROMIUM:
        sys.exit("this needs Chromium")
    with tempfile.TemporaryDirectory() as scratch, browser.started() as chromium:
        folder = Path(scratch)
        write_records(folder)
        command = [str(ROOT / "allocmatrix"), "report", "--format", "html", scratch]
        page = folder / "index.html"
        page.write_bytes(subprocess.check_output(command))
        times = [seconds_to_open(chromium, page.as_uri()) for _ in range(ROUNDS)]
        print(
            f"{CASES * ALLOCATORS * DRIVERS} cells, {page.stat().st_size / 1e6:.1f} MB, open in"
            f" {statistics.median(times):.2f} s (median of {ROUNDS}; {min(times):.2f} to"
            f" {max(times):.2f}) in Chromium {chromium.version}"
        )


if __name__ == "__main__":
    main()
