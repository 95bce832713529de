"""Allocators ignore most misspelt settings in silence. The real ones, with right and wrong ones."""

import json

import pytest
import yaml

from harness import ROOT

SHIPPED = yaml.load((ROOT / "matrix.yaml").read_text(), yaml.BaseLoader)["allocators"]
CASE = ("--json", "--case", "entry_points/posix_alignment")
MISTAKES = [
    ("glibc", "MALLOC_MMAP_THRESHOLD", "1048576", "no setting MALLOC_MMAP_THRESHOLD"),
    ("glibc", "GLIBC_TUNABLES", "glibc.malloc.arena_mx=4", "no tunable glibc.malloc.arena_mx"),
    ("tcmalloc", "TCMALLOC_RELEASE_RAT", "200", "no setting TCMALLOC_RELEASE_RAT"),
    ("tcmalloc", "RELEASE_RATE", "200", "no setting RELEASE_RATE"),
    ("tcmalloc", "TCMALLOC_RELEASE_RATE", "fast", "reads it as '0'"),
    ("tcmalloc", "TCMALLOC_AGGRESSIVE_DECOMMIT", "on", "reads it as '0'"),
    ("tcmalloc", "MALLOC_ARENA_MAX", "4", "no setting MALLOC_ARENA_MAX"),
    ("jemalloc", "MALLOC_CONF", "backgroud_thread:true", "backgroud_thread"),
    ("jemalloc", "MALLOC_CONF", "junk:yes", "junk:yes"),
    ("jemalloc", "MALLOC_CONFIG", "junk:true", "no setting MALLOC_CONFIG"),
    ("mimalloc", "MIMALLOC_PURGE_DELAYS", "0", "no setting MIMALLOC_PURGE_DELAYS"),
    ("mimalloc", "MIMALLOC_PURGE_DELAY", "soon", "soon"),
    ("asan", "ASAN_OPTIONS", "protect_shadow_gaps=0", "no option protect_shadow_gaps"),
    ("scudo", "SCUDO_OPTIONS", "zero_content=true", "no option zero_content"),
]


@pytest.fixture(scope="module")
def run(module_harness):
    wrong = {
        f"wrong-{index}": {"like": like, "env": {name: text}}
        for index, (like, name, text, _) in enumerate(MISTAKES)
    }
    matrix = {
        "allocators": SHIPPED | wrong,
        "toolkits": {"12.9": {"conda": "cuda-cudart=12.9.79"}},
        "suites": {"quick": [{"allocator": "*"}]},
    }
    return module_harness(
        "run", "--matrix", module_harness.write("m.yaml", json.dumps(matrix)), *CASE
    )


@pytest.mark.parametrize("index", range(len(MISTAKES)))
def test_a_setting_that_does_not_take_is_invalid(run, index):
    cell = run.cell(allocator=f"wrong-{index}")
    assert (run.code, cell["verdict"], cell["trials"]) == (3, "invalid", 0)
    assert MISTAKES[index][3] in cell["reason"]


def test_every_shipped_allocator_serves_malloc_with_its_settings(run):
    may_be_missing = {name for name, keys in SHIPPED.items() if "system" in keys} | {"jemalloc-thp"}
    for name in SHIPPED:
        allowed = {"pass", "skip"} if name in may_be_missing else {"pass"}
        assert run.cell(allocator=name)["verdict"] in allowed, name


def test_the_record_says_how_a_setting_was_checked(run):
    assert run.cell(allocator="jemalloc-junk")["settings_check"] == {"MALLOC_CONF": "read back"}
    assert run.cell(allocator="glibc-arenas")["settings_check"] == {"MALLOC_ARENA_MAX": "by name"}
