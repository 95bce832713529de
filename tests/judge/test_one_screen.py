"""What `check` and `run` say on a terminal without --all."""

import pytest

from allocmatrix.config import metrics
from allocmatrix.config.matrix import read_matrix
from harness import ROOT
from invented import NEW, OLD, cell, failing, outcome, write_run

UPGRADE = ("--from", "580", "--to", "595")
TOOLS = ("native", "memcheck")


def measured(case, version, metric, amount, **fields):
    samples = {metric: [amount + it for it in range(12)]}
    return cell(case, 12, version, measures=[metric], metrics=samples, **fields)


def screen_of(result):
    lines = result.out.splitlines()
    assert len(lines) <= 40
    assert max(len(it) for it in lines if "--run-missing" not in it) <= 100
    return " ".join(result.out.split())


def test_a_slowdown_is_told_from_a_failure_and_from_memory(harness):
    for version, factor in ((OLD, 1), (NEW, 2)):
        cells = [measured("a/big", version, "peak_rss_kib", factor * 204_800)]
        for name in ("glibc", "tcmalloc", "jemalloc"):
            cells += [measured("a/ask", version, "host_pointer_ns", factor * 600, allocator=name)]
        write_run(harness, cells)
    text = screen_of(harness("check", "--results", harness.results, *UPGRADE))
    assert text.startswith(
        f"== REGRESSED: {OLD} -> {NEW} Found: no new failure, 1 slowdown, 1 rise in memory use. "
        "What to do: See whether"
    )
    assert "Slower - Asking the driver about a host pointer: 606 ns -> 1.21 us (+99%)" in text
    assert "3 cells of a/ask, under glibc and 2 other builds. This concerns only code that" in text
    assert "More memory - Peak resident memory: 200 MiB -> 400 MiB (+100%)" in text


@pytest.mark.parametrize("kind", ["contract", "hazard"])
def test_a_green_verdict_says_if_the_build_was_already_ruled_out(harness, kind):
    for version in (OLD, NEW):
        cells = [cell("a/broken", 100, version, kind=kind), cell("a/fine", 100, version)]
        cells += [cell("a/broken", failing(100), version, kind=kind, allocator="jemalloc")]
        write_run(harness, cells)
    found = harness("check", "--results", harness.results, *UPGRADE)
    text = screen_of(found)
    assert found.code == 0
    assert ("a/broken already fails, which rules out the build" in text) == (kind == "contract")
    assert ("Go ahead" in text) == (kind == "hazard")


def test_a_refused_driver_is_not_met_with_advice_to_run_again(harness):
    refused = outcome("unsupported", 1) | {"message": "error 803"}
    write_run(harness, [cell("a/it"), cell("a/other")])
    write_run(harness, [cell(it, [refused], NEW, reason="error 803") for it in ("a/it", "a/other")])
    found = harness("check", "--results", harness.results, *UPGRADE)
    text = screen_of(found)
    assert found.code == 3
    assert f"What to do: Do not switch yet. CUDA refused to start in 2 cells on {NEW}: " in text
    assert "error 803. Another run there will not help." in text


def test_the_usual_tool_goes_without_saying(harness):
    write_run(harness, [cell(f"a/{it}", 100, tool=tool) for it in TOOLS for tool in TOOLS])
    after = [
        cell(f"a/{it}", failing(100, kind="fail", code=it) if it == tool else 100, NEW, tool=tool)
        for it in TOOLS
        for tool in TOOLS
    ]
    write_run(harness, after)
    text = screen_of(harness("check", "--results", harness.results, *UPGRADE))
    assert "1 cell of a/native, under glibc." in text
    assert "1 cell of a/memcheck, under glibc, tool memcheck." in text


def test_however_much_is_wrong_it_fits_and_says_what_it_leaves_out(harness):
    before, after = [], []
    for it in range(30):
        before += [cell(f"a/fails_{it}", 100), cell(f"a/gone_{it}", gpu=f"GPU {it}")]
        before += [cell(f"a/odd_{it}", 100)]
        after += [cell(f"a/fails_{it}", failing(100, kind="fail", code=f"E{it} " * 200), NEW)]
        after += [cell(f"a/odd_{it}", failing(0, code=f"S{it}"), NEW)]
        for metric in (f"m{it}_ns", f"m{it}_kib"):
            before += [measured(f"a/{metric}", OLD, metric, 100_000)]
            after += [measured(f"a/{metric}", NEW, metric, 300_000)]
    write_run(harness, before)
    write_run(harness, after)
    write_run(harness, [cell("a/fails_0", failing(100), "595.0.1")])
    question = ("check", "--results", harness.results, *UPGRADE)
    text = screen_of(harness(*question))
    assert "so far: 30 new failures, 30 slowdowns, 30 rises in memory use; 30 changes undec" in text
    assert "What to do: Stay on 580.1.2" in text
    assert f"frequent failures (--all shows {30 - text.count('- fail E')} more)" in text
    assert "Set aside: 1 result (1 failing); a/fails_0 may show a regression" in text
    assert text.count("--run-missing") == 1
    assert harness(*question, "--all").out.count("    - {from: 580") == 90


@pytest.mark.parametrize(
    "question", [UPGRADE, ("--axis", "allocator", "--from", "glibc", "--to", "jemalloc-conda")]
)
def test_the_published_records_fit(harness, question):
    assert screen_of(harness("check", "--results", ROOT / "results", *question)).startswith("== ")


def test_a_run_for_another_host_is_not_started_here(harness):
    write_run(harness, [cell(), cell("a/more")])
    write_run(harness, [cell(version=NEW)])
    result = harness("check", "--results", harness.results, *UPGRADE, "--run-missing")
    assert (result.code, len(list(harness.results.iterdir()))) == (3, 2)
    assert "What is missing needs another host" in result.err
    assert f"Run it on a host with Invented GPU, kernel module {NEW}, glibc 2.39." in result.out


def test_every_shipped_metric_says_whom_it_concerns():
    matrix = read_matrix(ROOT / "matrix.yaml")
    measured = {name for case in matrix.cases.values() for name in case.measures}
    assert measured <= metrics.read(matrix).keys()


def test_a_known_issue_takes_a_few_lines_and_a_new_failure_keeps_its_detail(harness):
    known = [cell(f"a/{it}", failing(100, kind="fail", code="E1")) for it in range(9)]
    record = write_run(harness, [*known, cell("b/new", failing(100))])
    issue = "{where: {case: a/*}, signature: {outcome: fail, code: E1}, cause: C., workaround: W.}"
    night = ("merge", "--matrix", harness.matrix(known=f"issues: {{old: {issue}}}"), record)
    text = harness(*night).out
    said = "In 9 cells of a/0, a/1 and 7 more, under glibc.\nC.\nWorkaround: W.\n\n"
    assert f"== Known issue: old\n{said}" in text
    assert text.count("replay: ") == 1
    assert harness(*night, "--all").out.count("replay: ") == 10
