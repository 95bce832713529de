"""What the judge makes of the audit's findings, on invented records."""

import json

import pytest

from allocmatrix.config.matrix import read_matrix
from allocmatrix.plan.cells import Request
from allocmatrix.plan.planner import make_plan
from harness import ROOT, validate
from invented import NEW, OLD, audited, cell, failing, finding, write_run

DRIVER = f"libcuda.so.{OLD}"
CALLERS = {"allocation": ["libc.so.6+0x1 (strdup)", "libext.so+0x1 (make)"]}
NO_CUPTI = {"freed-while-registered": "CUPTI needs a GPU"}
KNOWN = """
issues:
  packs:
    where: {case: "*"}
    signature: {kind: heap-overflow, library: [lib*, "!libother*"], stack: "*(pack)"}
    cause: It packs.
    workaround: Do not pack.
  by-message:
    where: {case: "*"}
    signature: {outcome: fail, code: audit, message: "*double-free in libext.so*"}
    cause: It frees.
    workaround: Do not free.
"""
# The findings of a case, and the blame with its library.
BLAMES = {
    "program": ([finding(library="app", function="f")], "program", "app"),
    "library": ([finding(function="f")], "library", "libext.so"),
    "driver": ([finding(library=DRIVER, function="f")], "driver", DRIVER),
    "jit": ([finding("double-free", "libnvidia-nvvm.so.4")], "driver", "libnvidia-nvvm.so.4"),
    "runtime": ([finding("double-free", "libcudart.so.12")], "library", "libcudart.so.12"),
    "deep-bound": ([finding("foreign-free", DRIVER)], "program", None),
    "short-buffer": ([finding(library=DRIVER, stacks=CALLERS)], "undecided", None),
    "stale-buffer": (
        [finding("use-after-free", DRIVER, stacks={"free": ["app+0x1 (main)"]})],
        "program",
        "app",
    ),
    "canary": ([finding(library=DRIVER, stacks={"access": []})], "undecided", None),
    "new-first": ([finding(), finding("use-after-free", "libb.so")], "library", "libb.so"),
}
# The findings of a case, and the issue of each.
ISSUES = {
    "known": [(finding(), "packs")],
    "two-issues": [(finding(), "packs"), (finding("double-free"), "by-message")],
    "other-kind": [(finding("use-after-free"), None)],
    "other-library": [(finding(library="libother.so"), None)],
    "other-site": [(finding(), "packs"), (finding(function="unpack"), None)],
    "behind-a-message": [(finding("double-free"), "by-message"), (finding("foreign-free"), None)],
}


def native(name, **fields):
    return cell(f"n/{name}", failing(100), allocator="jemalloc", **fields)


@pytest.fixture(scope="module")
def judged(module_harness):
    cells = [audited(*found, case=f"b/{name}") for name, (found, _, _) in BLAMES.items()]
    cells += [audited(*(it for it, _ in pairs), case=f"k/{name}") for name, pairs in ISSUES.items()]
    cells += [native(name) for name in ("new", "known", "foreign", "clean", "luck")]
    cells += [
        audited(finding(function="f"), case="n/new", allocator="tcmalloc"),
        audited(finding(), case="n/known", allocator="jemalloc"),
        audited(finding("foreign-free"), case="n/foreign", allocator="tcmalloc"),
        audited(case="n/clean", trials=100),
        audited(finding(function="f"), case="n/luck", allocator="jemalloc"),
        cell("n/luck", 100),
        native("luck", driver="compat-595", version=NEW),
        audited(case="a/next", driver="compat-595", version=NEW, not_run=NO_CUPTI),
    ]
    write_run(module_harness, cells)
    matrix = module_harness.matrix("", known=KNOWN)

    def run(verb, *options):
        return module_harness(
            verb, "--matrix", matrix, "--results", module_harness.results, *options
        )

    return run


@pytest.fixture(scope="module")
def report(judged):
    return judged("report", "--json")


@pytest.mark.parametrize("name", BLAMES)
def test_blame_follows_the_finding(report, name):
    blame = report.cell(case=f"b/{name}")["blame"]
    assert (blame["on"], blame.get("library")) == BLAMES[name][1:]


@pytest.mark.parametrize(
    ("name", "culprit"),
    [
        ("new", "library"),
        ("luck", "library"),
        ("known", "undecided"),
        ("foreign", "undecided"),
        ("clean", "undecided"),
    ],
)
def test_a_native_failure_points_to_a_finding_that_bears_on_it(report, name, culprit):
    blame = report.cell(case=f"n/{name}", tool="native", allocator="jemalloc", driver="installed")[
        "blame"
    ]
    assert blame["on"] == culprit
    assert ("heap-overflow in libext.so" in blame["because"]) == (culprit == "library")


def test_an_audit_cell_is_no_control(report):
    found = report.cell(case="n/clean", tool="native")
    assert "glibc" in found["blame"]["missing"]
    assert found["shared_with_glibc"] is None


@pytest.mark.parametrize("name", ISSUES)
def test_each_finding_must_be_explained(report, name):
    found = report.cell(case=f"k/{name}")
    issues = [issue for _, issue in ISSUES[name]]
    assert [it["known_issue"] for it in found["findings"]] == issues
    assert found["new_failure"] == (None in issues)


def test_the_table_has_each_driver(report, judged):
    validate(report.json, "report")
    old, new = report.json["audits"]
    cases = len(BLAMES) + len(ISSUES) + 5
    assert (old["libcuda_version"], old["cases"], old["blocks"]) == (OLD, cases, 1000 * cases)
    assert {"kind": "foreign-free", "library": DRIVER, "known_issue": None} | {
        "cases": ["b/deep-bound"]
    } in old["findings"]
    assert (new["guarded_percent"], new["findings"]) == (75, [])
    text = " ".join(judged("report").out.split())
    assert f"{NEW} (compat-595)* 1 of 1 1000 75% nothing" in text
    assert "no check for freed-while-registered in a/next, because CUPTI needs a GPU" in text


def test_a_case_that_skips_does_not_count_as_audited(harness):
    skipped = audited(case="a/skips") | {"verdict": "skip", "outcomes": []}
    write_run(harness, [audited(case="a/runs"), skipped])
    (found,) = harness("report", "--results", harness.results, "--json").json["audits"]
    assert (found["cases"], found["cases_left_out"]) == (1, 1)


def test_the_published_pages_have_the_table(judged, tmp_path):
    judged("report", "--publish-to", tmp_path)
    assert "(details/audit.md)" in (tmp_path / "README.md").read_text()
    assert "| 1 of 1 | 1000 | 75% | nothing |" in (tmp_path / "details/audit.md").read_text()
    validate(json.loads((tmp_path / "results.json").read_text()), "results")


def test_a_bug_report_has_the_stacks_and_the_culprit(judged, tmp_path):
    assert judged("bug-report", "--case=b/stale-buffer", "--output", tmp_path).code == 0
    text = (tmp_path / "report.md").read_text()
    assert "At fault: program" in text and "no stack was recorded" not in text
    for title, frame in (("accessed", DRIVER), ("freed", "app+0x1"), ("allocated", DRIVER)):
        assert f"{title} at: #0 {frame}" in " ".join(text.split())


@pytest.mark.parametrize(
    ("signature", "error"),
    [
        ("{kind: heap-overrun, library: a}", "cannot be 'heap-overrun'"),
        ("{outcome: fail, library: a}", "'kind'"),
        ("{kind: double-free, message: a}", "'message'"),
    ],
)
def test_a_wrong_signature_is_refused(harness, signature, error):
    issue = f"{{where: {{case: '*'}}, signature: {signature}, cause: a, workaround: b}}"
    result = harness("report", "--matrix", harness.matrix("", known=f"issues: {{it: {issue}}}"))
    assert result.code == 2 and error in result.err


@pytest.fixture(scope="module")
def upgraded(module_harness, tmp_path_factory):
    registered = finding("freed-while-registered", "app")
    next_driver = finding(library=f"libcuda.so.{NEW}")
    busy = finding("call-during-exit", "app")
    stale = finding("use-after-free", "libcudart.so.12")
    mixed = {"members": {"a/it": "1"}, "case": "mixed/all", "trials": 50}
    sides = {
        "appears": ({}, [], {}, [next_driver]),
        "stays": ({}, [finding(library=DRIVER)], {}, [next_driver]),
        "another": ({}, [finding()], {}, [finding(), next_driver]),
        "race": ({}, [busy], {}, [stale, busy]),
        "beside-a-race": ({"trials": 20}, [busy], {"trials": 20}, [next_driver, busy]),
        "unchecked-before": ({"not_run": NO_CUPTI}, [], {}, [registered]),
        "unchecked-after": ({"trials": 9}, [registered], {"trials": 9, "not_run": NO_CUPTI}, []),
        "clean": ({}, [], {}, []),
    }
    folder = tmp_path_factory.mktemp("upgrade")
    for version, place in ((OLD, 0), (NEW, 2)):
        cells = [
            audited(*side[place + 1], case=f"a/{name}", version=version, **side[place])
            for name, side in sides.items()
        ]
        cells += [cell(outcomes=30, version=version), audited(version=version, **mixed)]
        record = write_run(module_harness, cells)
        record.rename(folder / record.name)

    def check(*options):
        words = ["check", "--from=580", "--to=595", "--json", "--results", folder]
        return module_harness(*words, *options).json

    return check


def test_a_finding_that_is_new_on_the_next_driver_is_a_regression(upgraded):
    verdict = upgraded()
    assert verdict["verdict"] == "regressed"
    assert {it["case"]: it["state"] for it in verdict["cells"] if it["tool"] == "audit"} == {
        "a/appears": "new",
        "a/another": "new",
        "a/stays": "already_failing",
        "a/race": "suspect",
        "a/beside-a-race": "new",
        "a/unchecked-before": "suspect",
        "a/unchecked-after": "already_failing",
        "a/clean": "clean",
        "mixed/all": "clean",
    }


def test_audit_trials_neither_add_to_a_bound_nor_weaken_it(upgraded):
    verdict = upgraded("--case=a/it", "--case=[a]/clea?", "--case=mixed/*", "--max-rate=0.1")
    bound = verdict["bound"]
    assert (bound["trials"], bound["fresh_trials"], bound["shared_trials"]) == (30, 30, 0)
    assert "trials that bound" not in json.dumps(verdict["reasons"])
    assert verdict["verdict"] == "unknown"  # two of the cases have only been audited


def test_the_night_audits_every_case_once_on_each_driver():
    plan = make_plan(Request(suite="nightly", trials=30, selectors={"platform": ("host",)}))
    audits = {cell: effort for cell, effort in plan.cells.items() if cell.tool == "audit"}
    assert {effort.trials for effort in audits.values()} == {1}
    assert {(it.case, it.driver) for it in audits} == {
        (it.case, it.driver) for it in plan.cells if it.tool == "native"
    }
    assert len(read_matrix(ROOT / "matrix.yaml").drivers) == len({it.driver for it in audits}) - 1


@pytest.mark.parametrize(
    ("freed_in", "issue"), [("__cxa_finalize", "exit-with-busy-threads"), ("worker", None)]
)
def test_the_exit_race_explains_only_what_the_exit_freed(harness, freed_in, issue):
    stacks = {"free": [f"libc.so.6+0x1 ({freed_in})"]}
    stale = finding("use-after-free", "libcudart.so.12", "cudaMalloc", stacks=stacks)
    path = write_run(harness, [audited(stale, case="teardown/busy_threads")])
    assert harness("report", "--json", path).cell()["findings"][0]["known_issue"] == issue
