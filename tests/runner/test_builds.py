"""A result belongs to the file that ran, whatever it was called."""

import json
import platform
import shutil
import sys
from pathlib import Path

import pytest

from allocmatrix.config.matrix import read_matrix
from allocmatrix.plan.cells import Request
from allocmatrix.plan.planner import make_plan
from allocmatrix.provision.distribution import host_system
from allocmatrix.provision.packages import Wanted
from allocmatrix.util.files import sha256_of
from allocmatrix.util.libraries import system_library
from harness import FIXTURES, ROOT, compile_library, require, store
from invented import NEW, cell, failing, write_run

CONTROL = ("--json", "--case=entry_points/posix_alignment")
DEBIAN = {"family": "jemalloc", "version": "5.3.0", "origin": "Debian 12"}


def conda_file(spec, name):
    return store().install(Wanted((spec,))).folder / "lib" / name


def installed(name):
    require(system_library(name), f"the distribution's {name}")
    return system_library(name)


def test_each_family_is_read_from_its_file(harness):
    names = ["*-conda", "jemalloc-4.5", "mimalloc-3.1", "tbbmalloc", "scudo", "asan", "glibc"]
    result = harness("run", *CONTROL, *(f"--allocator={name}" for name in names))
    builds = {it["allocator"]: tuple(it["allocator_build"].values()) for it in result.cells()}
    assert builds.pop("glibc") == ("glibc", result.cells()[0]["glibc"], host_system())
    assert {name: build[:2] for name, build in builds.items()} == {
        "asan": ("asan", "14.3.0"),
        "jemalloc-4.5": ("jemalloc", "4.5.0"),
        "jemalloc-conda": ("jemalloc", "5.3.1"),
        "mimalloc-3.1": ("mimalloc", "3.1.5"),
        "mimalloc-conda": ("mimalloc", "3.4.1"),
        "scudo": ("scudo", "19.1.7"),
        "tbbmalloc": ("tbbmalloc", "2022.3.0"),
        "tcmalloc-conda": ("tcmalloc", "2.18.1"),
        "tcmalloc-debug-conda": ("tcmalloc", "2.18.1"),
        "tcmalloc-full-conda": ("tcmalloc", "2.18.1"),
    }
    traits = {it["allocator"]: it.get("allocator_traits") for it in result.cells()}
    assert traits["jemalloc-conda"] == {
        "soname": "libjemalloc.so.2",
        "tls": "dynamic",
        "unwinder": "libgcc_s.so.1",
        "tls_bytes": 1968,
        "built_for_page_size": 4096,
        "libunwind": False,
        "lacks": ["aligned_alloc"],
    }
    assert (traits["jemalloc-4.5"]["tls"], traits["tbbmalloc"]["tls"]) == ("initial-exec", "none")
    assert [name for name, it in traits.items() if it and it["libunwind"]] == [
        "tcmalloc-full-conda"
    ]
    assert traits["mimalloc-conda"]["lacks"] == []


def test_the_same_file_gets_the_same_verdict_under_any_name(harness):
    files = {
        "jemalloc": installed("libjemalloc.so.2"),
        "jemalloc-conda": conda_file("libjemalloc=5.3.1", "libjemalloc.so.2"),
    }
    options = ["--json", "--case=late_loading/allocator", "--case=entry_points/aligned_alloc"]
    options += ["--case=loading/deep_bind_plugin", "--confirm-trials=0"]
    for index, (name, path) in enumerate(files.items()):
        copy = shutil.copy(path, harness.folder / f"libtcmalloc{index}.so")
        options += [f"--add-allocator=glibc-{index}={copy}"]
        options += [f"--allocator={name}", f"--allocator=glibc-{index}"]
    result = harness("run", *options)

    def seen(name):
        return [
            (
                it["outcomes"][0]["known_issue"],
                it["allocator_traits"],
                it["allocator_build"]["version"],
            )
            for it in result.cells(allocator=name)
        ]

    assert result.code == 0
    assert [seen(name) for name in files] == [seen("glibc-0"), seen("glibc-1")]
    assert [[it[0] for it in seen(name)] for name in files] == [
        [None, "static-tls-runs-out", "deep-bind-frees-through-glibc"],
        ["aligned-alloc-is-missing", None, "deep-bind-frees-through-glibc"],
    ]
    origin = result.cells(allocator="glibc-0")[0]["allocator_build"]["origin"]
    assert origin == f"file {sha256_of(files['jemalloc'])[:7]}"


def test_a_familys_name_does_not_make_a_file_one_of_it(harness):
    library = compile_library(FIXTURES / "thin_allocator.c", harness.folder / "libjemalloc.so.2")
    options = [f"--add-allocator=jemalloc-x={library}", "--allocator=jemalloc-x"]
    found = harness("run", *CONTROL, *options).cell(allocator="jemalloc-x")
    assert (found["allocator_build"]["family"], found["allocator_build"]["version"]) == (
        "other",
        None,
    )
    assert "free" in found["allocator_traits"]["lacks"]


@pytest.mark.parametrize(
    "given",
    ["libjemalloc.so.2", "/usr/$LIB/libjemalloc.so.2", ":libjemalloc.so.2 libjemalloc.so.2 "],
)
def test_a_library_is_found_as_the_loader_would(harness, given):
    path = installed("libjemalloc.so.2")
    found = harness("run", *CONTROL, f"--add-allocator=x={given}", "--allocator=x").cell()
    assert (found["verdict"], found["allocator_build"]["origin"]) == ("pass", host_system())
    assert f"--add-allocator x={path} " in found["replay"]


def test_a_list_is_preloaded_whole_and_in_its_order(harness):
    jemalloc = conda_file("libjemalloc=5.3.1", "libjemalloc.so.2")
    tcmalloc = conda_file("gperftools=2.18.1", "libtcmalloc_minimal.so.4")
    given = f"libgcc_s.so.1:libjemalloc.so.2 {tcmalloc}"
    options = [f"--add-allocator=x={given}", "--allocator=x"]
    found = harness("run", *CONTROL, *options, env={"LD_LIBRARY_PATH": jemalloc.parent}).cell()
    assert (found["verdict"], Path(found["proof"]["malloc"]).name) == ("pass", jemalloc.name)
    assert found["allocator_build"]["version"] == "5.3.1"
    preloaded = found["environment"]["LD_PRELOAD"].split(":")
    assert preloaded[:3] == ["libgcc_s.so.1", jemalloc.name, tcmalloc.resolve().name]
    assert {"ahead", "second"} <= found["hashes"].keys()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("libnone.so.9", "libnone.so.9 does not exist here, in LD_LIBRARY_PATH or"),
        ("libgcc_s.so.1:/none/libx.so", "/none/libx.so does not exist"),
        ("libgcc_s.so.1:libm.so.6", "none of its libraries defines malloc"),
        ("libgcc_s.so.1:./README.md", "README.md is no shared library"),
        (": :", "it names no library"),
    ],
)
def test_a_bad_list_is_exit_2(harness, given, message):
    result = harness("run", *CONTROL, f"--add-allocator=x={given}", "--allocator=x")
    assert (result.code, message in result.err) == (2, True), result.err


def test_the_forwarder_outlasts_many_libraries_with_thread_local_storage(harness):
    require(platform.libc_ver()[1] != "2.39", "a glibc without the regression of 2.39")
    plugin = compile_library(ROOT / "cases/support/plugins/count_calls.c", harness.folder / "p.so")
    copies = [str(shutil.copy(plugin, harness.folder / f"p{index}.so")) for index in range(40)]
    script = (
        f"from ctypes import CDLL; CDLL('libcuda.so.1'); [CDLL(p).count_calls() for p in {copies}]"
    )
    options = ["--results", harness.results, "--json", "--trials=1", "--driver=compat-595"]
    result = harness(
        "try", *options, "--allocator=mimalloc-conda", "--", sys.executable, "-c", script
    )
    assert result.cell(allocator="mimalloc-conda")["verdict"] == "pass"


@pytest.mark.slow
def test_every_released_name_still_selects_and_no_suite_has_the_forwarder():
    matrix = read_matrix(ROOT / "matrix.yaml")
    for name in read_matrix(FIXTURES / "schema-1" / "matrix.yaml").allocators:
        for suite in ("quick", "nightly"):
            assert make_plan(Request(suite=suite, selectors={"allocator": (name,)})).cells
    for suite in matrix.suites:
        used = {it.allocator for it in make_plan(Request(suite=suite)).cells}
        assert not [it for it in map(matrix.allocators.get, used) if it.forwarder or it.sources]


def test_a_glob_takes_an_upstream_build_only_if_it_means_no_other():
    matrix = read_matrix(ROOT / "matrix.yaml")
    assert "jemalloc-upstream" not in matrix.matching("allocator", "jemalloc*")
    assert len(matrix.matching("allocator", "*-upstream")) == 3


def test_a_plan_says_what_it_can_of_each_build(harness):
    installed("libjemalloc.so.2")
    names = ("jemalloc", "jemalloc-conda", "jemalloc-upstream")
    result = harness("plan", *CONTROL, *(f"--allocator={name}" for name in names))
    origins = [it["allocator_build"]["origin"] for it in result.cells()]
    assert origins == [host_system(), "conda-forge", None]


def older(**fields):
    """As schema 1 first wrote it, when jemalloc was conda-forge's."""
    hashes = {"case": "1", "allocator": "sha256:1"}
    return cell(
        allocator="jemalloc", allocator_version="libjemalloc 5.3.1", hashes=hashes, **fields
    )


def present(**fields):
    hashes = {"case": "1", "allocator": "sha256:2"}
    build = {"allocator_version": "libjemalloc2 5.3.0-1", "allocator_build": DEBIAN}
    return cell(allocator="jemalloc", hashes=hashes, **build, **fields)


def test_older_records_read_as_conda_forges_and_stand_apart(harness):
    write_run(harness, [older(outcomes=failing(100))], days_ago=1)
    write_run(harness, [present()])
    report = harness("report", "--json", harness.results).json
    standings = {it["allocator_build"]["origin"]: it["status"] for it in report["standings"]}
    assert standings == {"conda-forge": "broken", "Debian 12": "works"}
    found = harness("report", "--json", "--allocator=jemalloc-conda", harness.results).cell()
    assert (found["allocator"], found["older"]) == ("jemalloc", False)
    assert "--allocator jemalloc-conda " in found["replay"]


def test_a_stored_matrix_keeps_its_names(harness):
    write_run(harness, [older()], command=["./allocmatrix", "run", "--matrix", "ours.yaml"])
    assert "--allocator jemalloc " in harness("report", "--json", harness.results).cell()["replay"]


def test_check_never_holds_one_build_against_another(harness):
    write_run(harness, [older(outcomes=failing(50))], days_ago=1)
    write_run(harness, [present(version=NEW)])
    question = ["--results", harness.results, "--from=580", "--to=595", "--json"]
    answer = harness("check", *question).json
    assert (answer["verdict"], answer["counts"]["fixed"]) == ("unknown", 0)
    assert "--allocator jemalloc-conda " in answer["commands"][0]["command"]

    write_run(harness, [present()])
    write_run(harness, [older(version=NEW, outcomes=failing(50))], days_ago=1)
    answer = harness("check", *question).json
    states = {it["allocator_build"]["origin"]: it["state"] for it in answer["cells"]}
    assert states == {"conda-forge": "already_failing", "Debian 12": "clean"}
    assert answer["builds"] == ["jemalloc (5.3.1, conda-forge)", "jemalloc (5.3.0, Debian 12)"]


def test_the_released_debian_packages_are_not_taken_for_ubuntus(harness, released_runs):
    cells = harness(
        "report", "--json", "--allocator=*-system", "--platform=host", released_runs
    ).cells()
    assert {it["allocator_build"]["origin"] for it in cells} == {"Debian 12"}


@pytest.mark.parametrize(
    ("where", "is_known"),
    [
        ({"family": "jemalloc", "version": {"from": "5.3"}}, True),
        ({"version": {"to": "5.2"}}, False),
        ({"lacks": "pvalloc", "tls_bytes": {"from": 2000}}, True),
        ({"lacks": "!pvalloc"}, False),
        ({"libunwind": True}, False),
        ({"built_for_page_size": 4096, "origin": "Debian*"}, True),
        ({"settings": "MALLOC_CONF=*junk:true*"}, True),
        ({"any": [{"family": "asan"}, {"tls": "initial-exec"}]}, True),
        ({"any": [{"family": "asan"}, {"tls": "dynamic"}]}, False),
    ],
)
def test_a_known_issue_goes_by_the_builds_traits(harness, where, is_known):
    traits = {"tls": "initial-exec", "tls_bytes": 2632, "lacks": ["valloc", "pvalloc"]}
    traits |= {"libunwind": False, "built_for_page_size": 4096}
    settings = {"MALLOC_CONF": "narenas:2,junk:true"}
    write_run(harness, [present(outcomes=failing(9), allocator_traits=traits, settings=settings)])
    issue = {"where": {"case": "a/*"} | where, "signature": {"outcome": "crash"}}
    known = json.dumps({"issues": {"it": issue | {"cause": "c", "workaround": "w"}}})
    result = harness("report", "--json", "--matrix", harness.matrix(known=known), harness.results)
    assert result.cell()["new_failure"] is not is_known


@pytest.mark.parametrize(
    "where",
    [{"family": "jemaloc"}, {"lacks": "!aligned-alloc"}, {"any": [{"tls": "initial_exec"}]}],
)
def test_a_misspelt_trait_is_refused(harness, where):
    issue = {"where": {"case": "a/*"} | where, "signature": {"outcome": "crash"}}
    known = json.dumps({"issues": {"it": issue | {"cause": "c", "workaround": "w"}}})
    result = harness("plan", "--matrix", harness.matrix(known=known))
    assert (result.code, "did you mean" in result.err) == (2, True)


def test_every_released_replay_names_the_build_that_ran(harness, released_runs):
    matrix = read_matrix(ROOT / "matrix.yaml")
    cells = harness("report", "--json", "--case=entry_points/aligned_alloc", released_runs).cells()
    for it in (it for it in cells if it["allocator_build"]["origin"] == "conda-forge"):
        allocator = matrix.allocators[it["replay"].partition("--allocator ")[2].split()[0]]
        package = allocator.conda[0].replace("=", " ").format(subdir="linux-64")
        assert package in it["allocator_version"]
        assert allocator.env == it.get("settings", {})


def test_check_compares_conda_forges_build_with_the_distributions(harness):
    def ask(start, end):
        question = ["--axis=allocator", f"--from={start}", f"--to={end}", "--json"]
        answer = harness("check", "--results", harness.results, *question).json
        return answer["from"], answer["to"], answer["verdict"]

    write_run(harness, [cell(), older()], days_ago=1)
    assert ask("glibc", "jemalloc") == ("glibc", "jemalloc-conda", "no-regression")
    assert ask("jemalloc-conda", "jemalloc")[2] == "unknown"
    write_run(harness, [present(outcomes=failing(100))])
    assert ask("jemalloc-conda", "jemalloc") == ("jemalloc-conda", "jemalloc", "regressed")


def test_another_file_at_the_same_path_does_not_outdate_the_first(harness):
    for age, digit in enumerate("12"):
        build = {"family": "other", "version": None, "origin": f"file {digit}"}
        facts = {"allocator_version": "libx.so", "allocator_build": build}
        write_run(
            harness, [cell(allocator="x", hashes={"allocator": digit}, **facts)], days_ago=age
        )
    assert [it["older"] for it in harness("report", "--json", harness.results).cells()] == [
        False
    ] * 2
