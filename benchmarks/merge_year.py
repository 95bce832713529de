#!/usr/bin/env python3
"""Times `report` and `check` on a year of nightly runs: a million cell lines, about 1.7 GB.

The nights are invented from the published cells, with fresh counts, seeds and samples each night,
and a new driver each quarter. They are written to a temporary folder, and marked as test doubles.
"""

import argparse
import datetime
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NIGHTS = 365
SCREENING, CONFIRMING = 12, 100
DRIVERS = ("600.1", "601.1", "602.1", "603.1")
Record = dict[str, Any]


def published(count: int, chance: random.Random) -> tuple[Record, list[Record]]:
    """A header, and cells of the installed driver, as many of them failing as really do."""
    header: Record = {}
    cells: dict[str, Record] = {}
    for path in sorted((ROOT / "results" / "runs").glob("*.jsonl")):
        first, *lines = map(json.loads, path.read_text().splitlines())
        if first.get("gpus"):
            header = first
            cells |= {it["id"]: it for it in lines if it["driver"] == "installed" and it["trials"]}
    return header, chance.sample(list(cells.values()), min(count, len(cells)))


def tonight(cell: Record, driver: str, chance: random.Random) -> Record:
    def counted(outcome: Record) -> Record:
        if not cell["failures"]:
            return outcome | {"count": SCREENING, "confirming": 0}
        count = chance.randint(1, CONFIRMING)
        return outcome | {"count": count + 1, "confirming": count, "seed": chance.getrandbits(30)}

    def near(name: str, sample: float) -> float:
        # In the published cells, this one alone is the same from trial to trial.
        other = sample * (1 if name == "address_space_kib" else chance.uniform(0.95, 1.05))
        return round(other) if isinstance(sample, int) else round(other, 4)

    fresh = {
        "libcuda_version": driver,
        "fingerprint": cell["fingerprint"] + driver,
        "outcomes": [counted(outcome) for outcome in cell["outcomes"]],
        "metrics": {
            name: [near(name, samples[0]) for _ in range(SCREENING)]
            for name, samples in cell.get("metrics", {}).items()
        },
    }
    return cell | fresh


def write_year(folder: Path, lines: int) -> int:
    chance = random.Random(1)
    header, cells = published(-(-lines // NIGHTS), chance)
    for night in range(NIGHTS):
        day = datetime.date.today() - datetime.timedelta(days=NIGHTS - night)
        driver = DRIVERS[night * len(DRIVERS) // NIGHTS]
        run = f"{day:%Y%m%d}T000000Z-{night:08x}"
        first = header | {"run": run, "started": f"{day}T00:00:00Z", "kernel_module": driver}
        first |= {"cells": len(cells), "test_double": True}
        records = [first, *(tonight(cell, driver, chance) for cell in cells)]
        text = "".join(json.dumps(it, separators=(",", ":")) + "\n" for it in records)
        (folder / f"{run}.jsonl").write_text(text)
    return NIGHTS * len(cells)


def measure(*arguments: str | Path) -> str:
    start = time.monotonic()
    process = subprocess.Popen([ROOT / "allocmatrix", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, code = time.monotonic() - start, os.waitstatus_to_exitcode(status)
    return f"{seconds:5.1f} s  {usage.ru_maxrss / 1024:5.0f} MiB  exit {code}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    lines = parser.parse_args().lines
    measure("report")  # builds the judge
    with tempfile.TemporaryDirectory() as scratch:
        lines = write_year(Path(scratch), lines)
        os.sync()
        size = sum(path.stat().st_size for path in Path(scratch).iterdir())
        print(f"{lines} cell lines in {NIGHTS} runs, {size / 1e9:.2f} GB")
        for command in (["report"], ["check", "--from", DRIVERS[-2], "--to", DRIVERS[-1]]):
            for _ in range(3):
                print(f"{command[0]:8}{measure(*command, '--results', scratch)}")


if __name__ == "__main__":
    main()
