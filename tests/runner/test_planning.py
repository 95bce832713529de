"""Matrix files, case headers and selectors."""

import json
import shlex
from unittest import mock

import jsonschema
import pytest
import yaml

from allocmatrix.config import allocators, known_issues
from allocmatrix.config.catalogue import read_cases
from allocmatrix.config.matrix import read_matrix
from allocmatrix.plan.cells import Request
from allocmatrix.plan.planner import make_plan
from allocmatrix.util.errors import BadInput
from harness import ROOT

CLEAN = """\
allocators:
  tcmalloc: {conda: gperftools=2.10, library: libtcmalloc.so.4, archive: libtcmalloc.a}
  tuned:
    like: tcmalloc
    env: {A: off, B: 010, Mixed_Case: null}
toolkits:
  12.10: {conda: cuda-cudart=12.10}
suites:
  quick:
    - {case: [first_call/cu_init], allocator: [glibc, tuned], toolkit: [12.10]}
"""


def plan_of(tmp_path, contents):
    path = tmp_path / "m.yaml"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return make_plan(Request(matrix=path))


def shipped(**selectors):
    return make_plan(Request(selectors=selectors))


def test_values_stay_as_they_were_typed(tmp_path):
    plan = plan_of(tmp_path, CLEAN)
    tuned = plan.matrix.allocators["tuned"]
    assert tuned.env == {"A": "off", "B": "010", "Mixed_Case": "null"}
    assert tuned.conda == ("gperftools=2.10",)
    assert [cell.id for cell in plan.cells] == [
        f"case=first_call/cu_init,allocator={name},link=preload,toolkit=12.10,cudart=shared,"
        "driver=installed,platform=host"
        for name in ("glibc", "tuned")
    ]


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace(", ", ","),
        "---\n# a comment\n" + CLEAN.rstrip(),
        CLEAN.replace("tuned", "Tuned").replace("like: tcmalloc", "Like: TCMalloc"),
        CLEAN.replace("[12.10]", "12.10").replace("[first_call/cu_init]", "first_call/cu_*"),
        CLEAN.replace("tcmalloc: {", "tcmalloc: &base {").replace("like: tcmalloc", "<<: *base"),
    ],
)
def test_an_ordinary_file_reads_like_the_clean_one(tmp_path, variant):
    clean, other = plan_of(tmp_path, CLEAN), plan_of(tmp_path, variant)
    assert (other.cells, other.matrix.allocators) == (clean.cells, clean.matrix.allocators)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("like:", "lik:", 4, "unknown key 'lik' in allocators.tuned; did you mean 'like'?"),
        ("suites:", "suits:", 8, "did you mean 'suites'?"),
        ("  tuned:", "  tcmalloc:", 3, "'tcmalloc' is repeated"),
        ("    like", "\tlike", 4, "no tab"),
        ("like: tcmalloc", "like: tuned", 4, "tuned -> tuned"),
        ("like: tcmalloc", "like: tcmaloc", 4, "did you mean 'tcmalloc'?"),
        ("    like: tcmalloc\n", "", 3, "needs one of `distribution`, `conda`"),
        (", library: libtcmalloc.so.4", "", 2, "needs `library`"),
        ("gperftools=2.10", "gperftools", 2, "not a package as name=version"),
        ("like: tcmalloc", "like: tcmalloc\n    second: tcmalloc", 5, "is the same library"),
        ("like: tcmalloc", "like: glibc\n    second: tcmalloc", 5, "other than glibc's"),
        ("like: tcmalloc", "like: tcmalloc\n    second: tcmaloc", 5, "did you mean 'tcmalloc'?"),
        ("archive: libtcmalloc.a", "link: static", 2, "needs an `archive`"),
        ("A: off", "LD_PRELOAD: x", 5, "which the harness sets"),
        ("[glibc, tuned]", "[glibc, tunde]", 10, "did you mean 'tuned'?"),
        ("[glibc, tuned]", "*", 10, "needs quotes"),
        ("[glibc, tuned]", "[*malloc]", 10, "needs quotes"),
        ("A: off", "A: junk:true,thp:always", 5, "a value that holds a comma needs quotes"),
        ("null}", "x,y }", 5, "a value that holds a comma needs quotes"),
        ("A: off", "A:off", 5, "needs a space after it"),
        ("like: tcmalloc", "like:tcmalloc", 4, "needs a space after it"),
        ("env: {A: off, B: 010, Mixed_Case: null}", "link:static", 5, "needs a space after it"),
        ("    env:", "   env:", 5, "indentation"),
        ("[glibc, tuned]", "[]", 10, "is empty"),
        ("[glibc, tuned]", "glibc, link: static", 10, "has an `archive`"),
        ("toolkit: [12.10]", "trials: 0", 10, "not a whole number"),
        ("  tuned:", "  'a;b':", 3, "not a name"),
        ("{conda: cuda-cudart=12.10}", "{}", 7, "needs either `conda`, `pypi` or `path`"),
        ("allocators:", "schema: 2\nallocators:", 1, "newer than this release"),
        ("allocators:", "x: &x [*x]\nallocators:", 1, "nested more than"),
    ],
)
def test_a_mistake_names_its_line_and_cause(tmp_path, old, new, line, cause):
    with pytest.raises(BadInput) as raised:
        plan_of(tmp_path, CLEAN.replace(old, new))
    assert str(raised.value).startswith(f"{tmp_path / 'm.yaml'}:{line}: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize("name", ["matrix", "known-issues"])
def test_an_editor_accepts_the_shipped_file(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.validate(yaml.safe_load((ROOT / f"{name}.yaml").read_text()), schema)


def test_the_known_issues_name_what_the_matrix_has():
    matrix = read_matrix(ROOT / "matrix.yaml")
    for issue in known_issues.read(matrix)["issues"]:
        for axis in ("case", "allocator") if issue["signature"] else ["allocator"]:
            assert all(
                matrix.matching(axis, glob.lstrip("!")) for glob in issue["where"].get(axis, [])
            )


def test_every_measured_issue_names_a_workaround_cell_that_the_matrix_has():
    matrix = read_matrix(ROOT / "matrix.yaml")
    for issue in known_issues.read(matrix)["issues"]:
        is_measured = issue["signature"] and not issue["reported"]
        assert not is_measured or issue["workaround_cell"] or issue["workaround_build"], issue["id"]
        for axis, name in (issue["workaround_cell"] or {}).items():
            assert name in matrix.names(axis)


def test_the_quick_suite_runs_its_cases_under_the_four_allocators():
    plan = shipped()
    pairs = {(cell.case, cell.allocator) for cell in plan.cells}
    usual = ("glibc", "tcmalloc", "jemalloc", "mimalloc")
    full = {(case, "tcmalloc-full") for case in plan.matrix.matching("case", "cxx/*")}
    assert pairs - full == {(case, name) for case in plan.matrix.defaults["case"] for name in usual}
    assert full <= pairs


def test_the_nightly_suite_has_every_allocator_and_every_case_that_does_no_harm():
    plan = make_plan(Request(suite="nightly"))
    usual = set(plan.matrix.matching("allocator", "*"))
    # These repeat the defaults, stand in for them, or need the forwarder.
    assert usual - {cell.allocator for cell in plan.cells} == {
        *("tcmalloc-system", "jemalloc-system", "mimalloc-system"),
        *("tcmalloc-full-conda", "tcmalloc-debug-conda", "mimalloc-conda", "mimalloc-3.1"),
    }
    assert {cell.case for cell in plan.cells} == {
        name for name, case in plan.matrix.cases.items() if not case.faults_gpu
    }


def test_the_nightly_suite_has_each_first_call_in_each_link_mode_and_in_each_env():
    plan = make_plan(Request(suite="nightly", selectors={"allocator": ("tcmalloc",)}))
    cells = [cell for cell in plan.cells if cell.case.startswith("first_call/")]
    assert len({(cell.case, cell.link, cell.env) for cell in cells}) == 8 * (3 + 3)


def test_the_full_suite_has_the_trials_that_an_answer_and_a_number_take():
    plan = make_plan(Request(suite="full", selectors={"allocator": ("tcmalloc",)}))
    native = {cell: it for cell, it in plan.cells.items() if cell.tool == "native"}
    trials = {cell.case: it.trials for cell, it in native.items()}
    cases = {name: case for name, case in plan.matrix.cases.items() if not case.faults_gpu}
    assert [name for name, it in cases.items() if trials[name] < (5 if it.measures else 3)] == []
    assert sum(trials[name] for name, it in cases.items() if it.mixes) == 30
    assert {cell.case for cell in plan.cells if cell.tool == "audit"} == set(cases)


def test_a_suite_may_confirm_nothing(tmp_path):
    matrix = tmp_path / "matrix.yaml"
    matrix.write_text("extends: shipped\nsuites: {once: {confirm-trials: 0, rows: [{}]}}\n")
    assert make_plan(Request(matrix=matrix, suite="once")).confirm_trials == 0


def test_a_selector_narrows_what_rows_name():
    everything = shipped().cells
    narrowed = shipped(allocator=("tcmalloc",))
    assert list(narrowed.cells) == [cell for cell in everything if cell.allocator == "tcmalloc"]
    assert {cell.glibc_control for cell in narrowed.cells} == set(narrowed.controls)


def test_a_selector_replaces_a_default():
    plan = shipped(driver=("compat-590",), toolkit=("12.2",))
    assert {(cell.driver, cell.toolkit) for cell in plan.cells} == {("compat-590", "12.2")}
    assert {cell.case for cell in plan.cells} == {
        name for name in plan.matrix.defaults["case"] if plan.matrix.cases[name].kind != "control"
    }


def test_only_an_allocator_with_an_archive_is_linked_statically():
    assert {cell.allocator for cell in shipped(link=("static",)).cells} == {"tcmalloc", "jemalloc"}
    with pytest.raises(BadInput, match="`archive`"):
        shipped(link=("static",), allocator=("tcmalloc", "mimalloc"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--allocator", "tcmaloc"], "did you mean 'tcmalloc'?"),
        (["--suite", "nighty"], "did you mean 'nightly'?"),
        (["--toolkit", "12"], "one of 12.2, 12.6, 12.9?"),
        (["--trials", "0"], "--trials"),
        (["--duration", "nan"], "--duration"),
        (["--duration", "5", "--timeout", "2"], "would call it a hang"),
        (["--add-allocator", "tcmalloc=/bin/sh"], "is taken"),
        (["--add-allocator", "/bin/sh"], "NAME=PATH"),
        (["--matrix", "absent.yaml"], "cannot read absent.yaml"),
    ],
)
def test_bad_usage_is_exit_2(harness, arguments, cause):
    result = harness("plan", *arguments)
    assert result.code == 2
    assert cause in result.err


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("int x;", "starts with a /\\* header comment"),
        ("/* Text. */", "needs one `kind:`"),
        ("/* Text.\n *\n * kind: contract\n * need: device\n */", ":4: .*did you mean 'needs'"),
        ("/* Text.\n *\n * kind: contract\n * needs: devise\n */", ":4: .*did you mean 'device'"),
        ("/* Text.\n *\n * kind: control\n * needs: device\n */", "cannot need device"),
    ],
)
def test_a_mistake_in_a_case_header_is_named(harness, header, cause):
    with pytest.raises(BadInput, match=cause):
        read_cases(harness.write("area/one.c", header).parents[1])


def test_prose_in_a_header_may_hold_a_colon(harness):
    header = (
        "/* Text.\r\n *\r\n * Note: prose.\r\n *\r\n * Kind: Hazard\r\n * needs: memory-pools */"
    )
    case = read_cases(harness.write("area/one.c", header).parents[1])["area/one"]
    assert (case.kind, case.needs, case.timed) == ("hazard", ("device", "memory-pools"), False)


@pytest.mark.parametrize("place", ["top.c", "area/deep/one.c"])
def test_a_misplaced_case_is_not_ignored(harness, place):
    harness.write(place, "/* kind: control */")
    with pytest.raises(BadInput, match="would never run"):
        read_cases(harness.folder)


@pytest.mark.parametrize("selector", ["--driver=compat-595", "--cudart=static", "--profile=usual"])
def test_a_selector_that_leaves_out_the_cases_with_no_cuda_gives_their_command(harness, selector):
    def without_cuda(*words):
        return {it["id"] for it in harness("plan", "--json", *words).cells(driver="none")}

    note = harness("plan", selector, "--allocator=jemalloc").err
    _, verb, *words = shlex.split(note.splitlines()[-1])
    assert (verb, "no CUDA" in note) == ("run", True)
    assert without_cuda(*words) == without_cuda("--allocator=jemalloc") != set()


def test_a_long_chain_of_like_works_out_each_link_once(harness, monkeypatch):
    links = "".join(f"  a{it}: {{like: a{it + 1}}}\n" for it in range(300))
    text = f"allocators:\n{links}  a300: {{like: glibc, env: {{A: b}}}}\nsuites: {{all: [{{}}]}}"
    on_top = mock.Mock(wraps=allocators._on_top)
    monkeypatch.setattr(allocators, "_on_top", on_top)
    assert read_matrix(harness.write("m.yaml", text)).allocators["a0"].env == {"A": "b"}
    assert on_top.call_count == 302


def test_the_note_on_cases_left_out_is_short_and_names_what_was_typed(harness):
    note = harness("plan", "--profile", "usual", "--driver", "compat-595").err
    assert note.startswith("Note: selecting by --profile usual and --driver leaves out ")
    command = note.splitlines()[-1].split(" run ")[1]
    assert command.count("--case") < 10 and "--allocator" not in command

    def without_cuda(*words):
        return {it["id"] for it in harness("plan", "--json", *words).cells(kind="control")}

    usual = [f"--allocator={it}" for it in ("glibc", "tcmalloc", "jemalloc", "mimalloc")]
    assert without_cuda(*shlex.split(command)) == without_cuda(
        *usual, "--link=preload", "--env=plain"
    )
