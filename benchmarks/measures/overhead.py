"""What a trial and a cell cost when the program does nothing."""

import json
import statistics
import sys
from dataclasses import asdict
from pathlib import Path

from allocmatrix.bootstrap import environment_for
from measures.bench import HERE, Bench, processes_of, timed

TRIALS, CELLS, REPEATS = 2000, 1000, 3


def one_more_trial(bench: Bench) -> None:
    options = ("--matrix", bench.matrix_of("trivial/returns", 1))
    bench.build(*options)
    ours, theirs = [], []
    for _ in range(REPEATS):
        few = bench.run(*options, "--trials=1")[0]
        many, cells = bench.run(*options, f"--trials={TRIALS + 1}")
        ours.append((many - few) / TRIALS * 1e3)
        seconds, codes = bench.bare(processes_of(cells), 1)
        theirs.append(seconds / len(codes) * 1e3)
        if any(codes) or cells[0]["verdict"] != "pass":
            sys.exit("the trivial case did not pass")
    supervised, bare = statistics.median(ours), statistics.median(theirs)
    bench.note(f"{supervised:.2f} ms with proof; fork, exec and wait {bare:.2f} ms")
    more = supervised - bare
    bench.verdict("one more trial", f"{more:.2f} ms more", "at most 2 ms", more <= 2)


def thousand_cells(bench: Bench) -> None:
    options = ("--matrix", bench.matrix_of("trivial/returns", CELLS))
    bench.build(*options)
    reframe = environment_for("benchmark").with_name("reframe")
    listing = bench.scratch / "processes.json"
    command: list[str | Path] = [reframe, "--config-file", HERE / "reframe_site.yaml", "--run"]
    command += ["--checkpath", HERE / "reframe_check.py", "--nocolor"]
    env = {"PROCESSES": str(listing), "HOME": str(bench.scratch), "RFM_PREFIX": str(bench.scratch)}
    ours, theirs = [], []
    for _ in range(REPEATS):
        seconds, cells = bench.run(*options)
        ours.append(seconds)
        listing.write_text(json.dumps(list(map(asdict, processes_of(cells)))))
        rival = timed(*command, env=env)
        theirs.append(rival.seconds)
        passed = sum(cell["verdict"] == "pass" for cell in cells)
        if passed != CELLS or f"Ran {CELLS}/{CELLS} test case" not in rival.output:
            sys.exit("not every trivial cell ran and passed")
    here, there = statistics.median(ours), statistics.median(theirs)
    bench.note(f"{CELLS} cells: {here:.1f} s; ReFrame {there:.1f} s")
    bench.verdict("ReFrame / allocmatrix", f"{there / here:.1f}", "at least 5", there / here >= 5)
