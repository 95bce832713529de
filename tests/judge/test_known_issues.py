"""A known issue excuses what it explains, and nothing else."""

import copy
import json

import pytest

from allocmatrix.config import known_issues
from allocmatrix.config.matrix import read_matrix
from allocmatrix.util.errors import BadInput
from harness import FIXTURES, ROOT
from invented import cell, outcome, write_run

RECORDS = [*(ROOT / "results" / "runs").glob("*.jsonl"), *(ROOT / "docs" / "runs").glob("*.jsonl")]
IN_MALLOC = ["libmine.so+0x10 (malloc)", "libcuda.so.580+0x20", "it+0x30 (case_run)"]
IN_FREE = ["libc.so.6+0x1", "libc.so.6+0x2 (__libc_free)", "libcuda.so.580+0x20"]


def real_failures(harness, released_runs, change):
    """What the shipped issues say of the recorded crashes and hangs, with other stacks."""
    for path in {it.name: it for it in (*released_runs.iterdir(), *RECORDS)}.values():
        header, *cells = map(json.loads, path.read_text().splitlines())
        # No shipped issue excuses a user's program.
        cases = (it for it in cells if it["kind"] != "workload")
        kept = [it for it in cases if it["verdict"] in ("crash", "hang")]
        for entry in (entry for it in kept for entry in it["outcomes"]):
            if entry["outcome"] in ("crash", "hang"):
                entry["stacks"] = change(entry.get("stacks", []))
        lines = [header | {"cells": len(kept)}, *kept]
        harness.write(f"runs/{path.name}", "".join(json.dumps(it) + "\n" for it in lines))
    cells = harness("report", "--json", harness.results).cells()
    found = [it for one in cells for it in one["outcomes"] if it["outcome"] in ("crash", "hang")]
    assert len(found) > 100
    return found


@pytest.mark.parametrize("change", [copy.copy, lambda _: []], ids=["as recorded", "no ptrace"])
def test_real_failures_stay_known(harness, released_runs, change):
    found = real_failures(harness, released_runs, change)
    assert [it for it in found if not it["known_issue"]] == []


def test_a_bug_in_the_allocator_passes_for_none_of_them(harness, released_runs):
    for it in real_failures(harness, released_runs, lambda _: [IN_MALLOC]):
        if not it.get("message") or it["message"].startswith("free(): "):
            assert it["known_issue"] is None, it


def deep_binding(harness, *nights):
    build = {"family": "other", "version": "1", "origin": "here"}
    for days_ago, outcomes in enumerate(nights):
        made = cell("loading/deep_bind_driver", outcomes, allocator="mine", allocator_build=build)
        write_run(harness, [made], days_ago=days_ago)
    return harness("report", harness.results)


def crash(seed, stack):
    return outcome("crash", 1) | {"seed": seed, "stacks": [stack]}


def test_the_stack_that_no_issue_explains_is_the_one_shown_and_replayed(harness):
    assert "NEW" not in deep_binding(harness, [crash(1, IN_FREE)]).out
    other = {"other_stacks": [{"seed": 77, "stacks": [IN_MALLOC]}]}
    text = deep_binding(harness, [crash(2, IN_FREE)], [crash(3, IN_FREE) | other]).out
    for words in ("NEW", "2 different stacks", f"#0 {IN_MALLOC[0]}", "--seed 77"):
        assert words in text


def test_a_bare_fault_with_no_stack_is_new_and_the_report_says_why(harness):
    text = deep_binding(harness, [outcome("crash", 3)]).out
    assert "NEW" in text
    assert "no trial gave a stack" in text


@pytest.mark.parametrize(
    ("unwinder", "frame", "is_known"),
    [
        ("libunwind.so.8", "?+0x0", True),
        ("libunwind.so.8", "?+0x10", False),
        ("libgcc_s.so.1", "?+0x0", False),
    ],
)
def test_a_jump_to_address_0_is_known_only_beside_libunwind(harness, unwinder, frame, is_known):
    build = {"allocator": "mine", "allocator_traits": {"unwinder": unwinder}}
    write_run(harness, [cell("cxx/exception_static_libgcc", [crash(1, [frame])], **build)])
    (found,) = harness("report", "--json", harness.results).cell()["outcomes"]
    assert found["known_issue"] == ("libunwind-takes-over-exceptions" if is_known else None)


def file_with(harness, signature):
    issue = {"where": {"case": "a/*"}, "signature": signature, "cause": "c", "workaround": "w"}
    return harness.matrix(known=json.dumps({"issues": {"mine": issue}}))


@pytest.mark.parametrize(
    "more",
    [{}, {"message": "*"}, {"message": ["a", "?*"]}, {"stack": "*(*)"}, {"innermost": "!libc*"}],
)
def test_a_shipped_signature_needs_a_message_or_frames(harness, monkeypatch, more):
    forms = [{"outcome": "crash", "message": "bad"}, {"outcome": "crash", "code": "SIGSEGV"} | more]
    matrix = read_matrix(file_with(harness, forms))
    monkeypatch.setattr(known_issues, "SHIPPED", matrix.known_issues)
    with pytest.raises(BadInput, match="mine has neither a message nor frames"):
        known_issues.read(matrix)


def test_a_users_bare_signature_still_excuses_with_one_warning(harness):
    write_run(harness, [cell("a/it", [outcome("crash", 3)])])
    matrix = file_with(harness, {"outcome": "crash"})
    result = harness("report", "--json", "--matrix", matrix, harness.results)
    assert result.cell()["outcomes"][0]["known_issue"] == "mine"
    assert result.err.count("mine has neither a message nor frames") == 1


def test_a_stored_copy_of_the_released_file_is_a_users_file(harness):
    result = harness("plan", "--matrix", FIXTURES / "schema-1" / "matrix.yaml")
    assert (result.code, result.err.count("Warning: ")) == (0, 1)
    assert "deep-bind-frees-through-glibc" in result.err
