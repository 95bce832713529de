"""A rise in a time, on invented records: what load on the host could explain is no regression."""

import shlex

import pytest

from harness import validate
from invented import NEW, OLD, cell, write_run

QUIET = [100 + index % 3 for index in range(10)]


def scaled(factor, samples=QUIET):
    return [factor * it for it in samples]


def times(samples, first_round=None, **others):
    metrics = {"call_ns": samples} | others
    fields = {"measures": list(metrics), "metrics": metrics}
    if first_round:
        fields["rounds"] = {"call_ns": [first_round + index for index in range(len(samples))]}
    return fields


def alternating(slowdown, load, first_round=1001, rounds=10):
    """LOAD gives the factor for each trial, by its place in the run."""
    sides = [[], []]
    for trial in range(2 * rounds):
        side = (trial + trial // 2) % 2
        sides[side].append((100 + trial % 3) * load(trial) * slowdown**side)
    return tuple(times(it, first_round) for it in sides)


def blocks(**others):
    return times(QUIET, **others), times(scaled(2), **others)


def growth(before, after):
    return tuple(times(QUIET, rss_bytes_per_call=it) for it in (before, after))


# As growth/module_loads gave it under glibc: 128 KiB over 32 calls, in six trials of ten.
ONE_STEP = [256, 128, 4224, 256, 4352, 256, 4352, 4352, 4352, 4352]


def quiet(_):
    return 1


# For each: its state, and its runs from the oldest, each with what the two sides measured.
ON_ONE_MODULE = {
    "suspect, in blocks": [blocks()],
    "suspect, in blocks twice": [blocks(), blocks()],
    "suspect, in blocks once beside a steady time": [blocks(other_ns=QUIET)],
    "suspect, in blocks twice beside steady memory": [blocks(kept_kib=QUIET)] * 2,
    "worse, in blocks twice beside a steady time": [blocks(other_ns=QUIET)] * 2,
    "suspect, in the rounds of two runs": [(times(QUIET, 1001), times(scaled(2), 2001))],
    "worse, in memory": [(times(QUIET, kept_bytes=QUIET), times(QUIET, kept_bytes=scaled(2)))],
    "clean, where the heap takes one step in some trials": [growth([0] * 10, ONE_STEP)],
    "worse, where RSS grows in every trial": [growth([0] * 10, [it + 2048 for it in ONE_STEP])],
    "suspect, in three rounds": [alternating(2, quiet, rounds=3)],
    "worse, in five rounds": [alternating(2, quiet, rounds=5)],
    "clean, once rounds follow blocks": [blocks(), alternating(1, quiet)],
    "worse, once rounds follow blocks": [blocks(), alternating(2, quiet)],
    "suspect, once blocks follow rounds": [alternating(1, quiet), blocks()],
    "worse, in the rounds of like lines": [
        alternating(2, quiet, first, rounds=2) for first in range(1001, 6001, 1000)
    ],
}
for start in range(1, 20):
    for name, load in {
        "starts": lambda trial, start=start: 4 if trial >= start else 1,
        "ends": lambda trial, start=start: 4 if trial < start else 1,
    }.items():
        ON_ONE_MODULE[f"clean, load {name} at {start}"] = [alternating(1, load)]
        ON_ONE_MODULE[f"worse, load {name} at {start}"] = [alternating(1.4, load)]

ON_TWO_MODULES = {
    "worse, with no rounds on record": [blocks()],
    "suspect, where load starts midway": [(times(QUIET), times(QUIET[:3] + scaled(2)))],
    "suspect, in one run": [(times(QUIET, 1001), times(scaled(2), 2001))],
    "suspect, in two runs": [
        (times(QUIET, 1001), times(scaled(2), 2001)),
        (None, times(scaled(2), 3001)),
    ],
    "worse, in three runs": [
        (times(QUIET, 1001), times(scaled(2), 2001)),
        (None, times(scaled(2), 3001)),
        (None, times(scaled(2), 4001)),
    ],
}


def case_of(situations, name):
    return f"a/{list(situations).index(name)}"


def cells_of(situations, run, side, **fields):
    return [
        cell(case_of(situations, name), **runs[run][side], **fields)
        for name, runs in situations.items()
        if run < len(runs) and runs[run][side]
    ]


def check(harness, *options):
    found = harness("check", "--json", "--all", "--results", harness.results, *options).json
    validate(found, "check")
    return found


def wrong_states(situations, verdict):
    states = {it["case"]: it["state"] for it in verdict["cells"]}
    found = {name: states[case_of(situations, name)] for name in situations}
    return {name: state for name, state in found.items() if not name.startswith(state)}


@pytest.mark.parametrize(
    ("axis", "names"),
    [("allocator", ("glibc", "tcmalloc")), ("driver", ("installed", "compat-595"))],
)
def test_where_the_sides_can_alternate(harness, axis, names):
    second = {axis: names[1]} | ({"version": NEW} if axis == "driver" else {})
    for run in range(5):
        cells = cells_of(ON_ONE_MODULE, run, 0) + cells_of(ON_ONE_MODULE, run, 1, **second)
        write_run(harness, cells, days_ago=5 - run)
    # A cell that only the second side needs must not split the command for the others.
    write_run(harness, [cell("b/missing")])
    options = ["--axis", axis, "--from", names[0], "--to", names[1]]
    verdict = check(harness, *options, *["--user-mode-only"] * (axis == "driver"))
    assert wrong_states(ON_ONE_MODULE, verdict) == {}
    commands = [set(shlex.split(it["command"])) for it in verdict["commands"]]
    for name in ON_ONE_MODULE:
        own = [it for it in commands if case_of(ON_ONE_MODULE, name) in it]
        assert [it >= set(names) for it in own] == [True] * name.startswith("suspect"), name


def test_across_two_kernel_modules(harness):
    for run, side, version in [(0, 0, OLD), (0, 1, NEW), (1, 1, NEW), (2, 1, NEW)]:
        write_run(harness, cells_of(ON_TWO_MODULES, run, side, version=version), days_ago=3 - run)
    verdict = check(harness, "--from", OLD, "--to", NEW)
    assert wrong_states(ON_TWO_MODULES, verdict) == {}
    (command,) = verdict["commands"]
    assert f"kernel module {NEW}" in command["host"]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ([100] * 7, [200] * 7, "100 ns -> 200 ns (+100%)"),
        (
            [100, 100, 100, 120, 120, 120, 120],
            [200, 200, 200, 200, 200, 240, 240],
            "120 ns -> 200 ns (+100% in back-to-back trials)",
        ),
    ],
)
def test_a_rise_that_does_not_follow_from_the_medians_says_why(harness, before, after, said):
    sides = [
        cell("a/b", **times(before, 1001)),
        cell("a/b", version=NEW, driver="compat-595", **times(after, 1001)),
    ]
    write_run(harness, sides)
    options = ["--from", OLD, "--to", NEW, "--user-mode-only"]
    assert said in " ".join(harness("check", "--results", harness.results, *options).out.split())
    (found,) = check(harness, *options)["cells"]
    assert said.replace(" ns", "") in found["because"]
