"""What results/ holds: the standings, the changes, the links, and the JSON."""

import filecmp
import json
import random
import re
import shutil

import pytest

from harness import ROOT, validate
from invented import NEW, OLD, cell, failing, outcome, write_run

RESULTS = ROOT / "results"
CRASHING = cell("a/it", failing(100))
ERROR = failing(100, kind="fail")
OTHERS = ("a/b", "a/c")

# Each is an allocator's name, with its standing and the fields of its cell a/it.
STANDINGS = {
    "works": {},
    "caveats-for-a-hazard-of-glibcs": {
        "outcomes": failing(9),
        "kind": "hazard",
        "controls": [CRASHING],
    },
    "caveats-for-a-hazard": {"outcomes": failing(9), "kind": "hazard"},
    "caveats-for-an-error": {"outcomes": ERROR},
    "caveats-when-invalid": {"outcomes": [outcome("invalid", 1)]},
    "caveats-when-not-tested": {"outcomes": [], "not_tested": "the run stopped"},
    "caveats-when-it-does-not-serve-malloc": {
        "outcomes": failing(9),
        "hashes": {"case": "1", "allocator": "1"},
        "proof": {"malloc": "/lib/libc.so.6"},
    },
    "broken-far-more-often-than-glibc": {
        "outcomes": failing(100),
        "controls": [cell("a/it", failing(1))],
    },
    "broken": {"outcomes": failing(1)},
    "broken-with-glibc": {"outcomes": failing(9), "controls": [CRASHING]},
}
ALL_THREE = {
    "broken-by-errors": [ERROR, ERROR, 1],
    "unsupported": [[outcome("unsupported", 1)], [outcome("unsupported", 1)], 1],
    "not-tested": [[], [], []],
}


@pytest.fixture(scope="module")
def standings(module_harness):
    cells = [cell(allocator=name, **fields) for name, fields in STANDINGS.items()]
    cells += [cell(case, allocator=name) for name in STANDINGS for case in OTHERS]
    for name, all_outcomes in ALL_THREE.items():
        cells += [cell(f"a/{i}", it, allocator=name) for i, it in enumerate(all_outcomes)]
    report = module_harness("report", "--json", write_run(module_harness, cells)).json
    return {it["allocator"]: it["status"] for it in report["standings"]}


@pytest.mark.parametrize("name", [*STANDINGS, *ALL_THREE])
def test_standing(standings, name):
    assert standings[name] == re.match("broken-with-glibc|not-tested|[a-z]+", name)[0]


def standing_of(harness, allocator="glibc", version=OLD):
    report = harness("report", "--json", harness.results).json
    wanted = {"allocator": allocator, "libcuda_version": version}
    (found,) = (it["status"] for it in report["standings"] if wanted.items() <= it.items())
    return found


def test_a_standing_counts_the_cases_that_it_does_not_name(harness):
    issue = "{where: {case: a/*}, signature: {outcome: crash}, cause: x, workaround: y}"
    matrix = harness.matrix(known=f"issues: {{one: {issue}}}")
    write_run(harness, [cell(case, failing(100)) for case in ("a/it", *OTHERS)])
    table = harness("report", "--matrix", matrix, harness.results).out
    assert "crash 100/100 and 2 more cases" in table


def test_a_failure_that_glibc_shares_needs_no_confirming_to_be_seen_so(harness):
    write_run(harness, [cell("a/it", [outcome("crash", 3)], allocator=it) for it in ("glibc", "x")])
    assert standing_of(harness, "x") == "broken-with-glibc"
    blame = harness("report", "--json", harness.results).cell(allocator="x")["blame"]
    assert blame["because"].startswith("it fails under glibc")


def test_glibc_in_a_longer_loop_is_no_control(harness):
    write_run(harness, [cell("a/it", failing(9), allocator="x"), CRASHING | {"duration": 600}])
    assert standing_of(harness, "x") == "broken"


@pytest.mark.parametrize(
    ("outcomes", "version", "is_older"),
    [([], NEW, False), (1, NEW, True), ([], OLD, True)],
    ids=["skipped-elsewhere", "passed-elsewhere", "skipped-here"],
)
def test_a_failure_stands_until_its_own_cell_has_run_again(harness, outcomes, version, is_older):
    write_run(harness, [CRASHING, *map(cell, OTHERS)], days_ago=2)
    write_run(harness, [cell("a/it", outcomes, version, hashes={"case": "2"})], days_ago=1)
    assert standing_of(harness) == "broken"
    assert harness("report", "--json", harness.results).cell(verdict="crash")["older"] == is_older
    write_run(harness, [cell("a/it", hashes={"case": "2"}, duration=2)])
    assert standing_of(harness) == "works"


def test_a_skip_is_listed_as_older_once_its_cell_has_run(harness):
    write_run(harness, [cell(it, [], reason="needs nvcc") for it in OTHERS], days_ago=1)
    write_run(harness, [cell("a/b", hashes={"case": "1", "nvcc": "1"})])
    table = harness("report", harness.results).out
    assert "1 cell of a/b under glibc (older): needs nvcc" in table
    assert "1 cell of a/c under glibc: needs nvcc" in table


def test_a_crash_stays_on_record_when_its_confirming_was_cut_short(harness):
    write_run(harness, [cell("a/it", [outcome("crash", 1)], not_tested="no container")], days_ago=1)
    write_run(harness, [cell()])
    merged = harness("report", "--json", harness.results).cell()
    assert (merged["failures"], merged["trials"], "not_tested" in merged) == (1, 11, False)


def test_changes_and_known_issues_follow_the_drivers_in_order(harness):
    issue = "{where: {case: a/it}, signature: {outcome: crash}, cause: c, workaround: w}"
    matrix = harness.matrix(known=f"issues: {{listed: {issue}}}")
    crashes = failing(100)
    for version, outcomes in (("1000.1", 10), (NEW, crashes), ("99.1", 10), (OLD, crashes)):
        write_run(harness, [cell("a/it", outcomes, version)])
    report = harness("report", "--json", "--matrix", matrix, harness.results).json
    changes = [(it["to"], [one["state"] for one in it["cells"]]) for it in report["changes"]]
    assert changes == [(OLD, ["new"]), (NEW, []), ("1000.1", ["fixed"])]
    (known,) = report["known_issues"]
    assert (known["first_seen"], known["last_seen"]) == (OLD, NEW)


def test_the_published_tables_are_those_that_the_published_records_give(harness):
    copy = harness.folder / "elsewhere"
    shutil.copytree(RESULTS / "runs", copy / "runs")
    result = harness("report", "--json", copy, "--publish-to", copy)
    pages = ("*.md", "*.svg")
    tables = [it.relative_to(top) for top in (copy, RESULTS) for p in pages for it in top.rglob(p)]
    stale = filecmp.cmpfiles(copy, RESULTS, [*tables, "index.html", "results.json"], False)[1:]
    assert not any(stale), "renew them with ./allocmatrix report --publish results"
    assert result.json["counts"]["invalid"] == 0
    validate(result.json | {"cells": result.json["cells"][::20]}, "report")


def test_the_published_json_fits_its_schema():
    validate(json.loads((RESULTS / "results.json").read_text()), "results")


def test_every_link_of_the_published_table_leads_to_its_evidence():
    pages = "".join(it.read_text() for it in (RESULTS / "details").glob("*.md"))
    runs = {it.name: it.read_text().splitlines() for it in (RESULTS / "runs").iterdir()}
    checked = 0
    for case, rest in re.findall(r"^\| (\w+/\w+)[^|:]*\|(.*)", pages, re.MULTILINE):
        for verdict, name, line in re.findall(r"\[([a-z]+)[^]]*\]\(../runs/(.*?)#L(\d+)\)", rest):
            evidence = json.loads(runs[name][int(line) - 1])
            assert (evidence["case"], evidence["verdict"]) == (case, verdict)
            checked += 1
    assert checked > 100
    findings = (RESULTS / "details" / "findings.md").read_text()
    issues = set(re.findall(r"^## Known issue: (.*)", findings, re.MULTILINE))
    front = (RESULTS / "README.md").read_text()
    linked = set(re.findall(r"\(details/findings.md#known-issue-(.*?)\)", front))
    assert linked
    assert linked <= {it.replace(".", "") for it in issues}


@pytest.mark.parametrize(
    ("matrix", "published"),
    [("examples/frameworks.yaml", "examples/frameworks.yaml"), ("examples/ours/m.yaml", "m.yaml")],
)
def test_a_published_replay_finds_a_matrix_among_the_examples(harness, matrix, published):
    command = ["/private/allocmatrix", "run", "--matrix", f"/private/{matrix}"]
    target = harness.folder / "published"
    harness("report", write_run(harness, [cell()], command=command), "--publish-to", target)
    replay = harness("report", "--json", target).cell()["replay"]
    assert replay.startswith(f"./allocmatrix run --matrix {published} --case ")


def test_many_hosts_overflow_no_page_and_lose_no_failure(harness):
    names = [f"a/{index}-{'x' * 150}" for index in range(40)]
    allocators = [f"{index}-{'y' * 150}" for index in range(40)]
    modules = [f"5{index:02}.1" for index in range(40)]
    for module in modules:
        cells = [
            cell(name, failing(100), module, allocator=allocator)
            for name, allocator in zip(names, allocators, strict=True)
        ]
        write_run(harness, cells, gpus=[{"name": "Invented GPU"}], os=module)
    target, summary = harness.folder / "out", harness.folder / "summary"
    mine = harness.write("out/details/mine.md", "# Mine")
    assert harness("merge", harness.results, "--publish-to", target, "--summary", summary).code == 1

    assert summary.stat().st_size < 500 * 1024
    assert summary.read_text().splitlines()[2].startswith("## NEW FAILURE: 0 passed, 1600 new")
    assert "KiB are left out" in summary.read_text()[-300:]
    reached, waiting = {}, [target / "README.md"]
    while waiting:
        page = waiting.pop()
        reached[page] = page.read_text()
        assert page.stat().st_size < 500 * 1024
        for address in set(re.findall(r"\]\(([^)#]*)", reached[page])):
            linked = (page.parent / address).resolve(strict=True)
            waiting += [linked] * (linked.suffix == ".md" and linked not in [*reached, *waiting])
    assert set(reached) == set(target.rglob("*.md")) - {mine}
    assert (target / "README.md").stat().st_size <= 16_000
    assert "What changes if I upgrade" in reached[target / "README.md"]
    assert target / "details" / "findings_2.md" in reached
    assert sum(text.count("replay: ") for text in reached.values()) == 1600

    for record in sorted((target / "runs").iterdir())[1:]:
        record.unlink()
    assert harness("report", target, "--publish-to", target).code == 0
    assert len(list((target / "details").iterdir())) == 5
    assert mine.exists()


def test_a_record_cannot_plant_a_link(harness):
    planted = {"evidence": "javascript:x", "replay": "x", "address": "javascript:x"}
    cells = [
        cell(**planted),
        cell("a/b", [outcome("pass", 1) | planted]),
        cell("a/c", [outcome("crash", 1) | planted]),
    ]
    write_run(harness, cells, published=True, run="x) [y](javascript:z")
    assert not re.search(
        r"(?<!\\)\]\(", harness("report", "--format", "markdown", harness.results).out
    )


def nights(chance):
    def outcomes():
        kinds = chance.sample(["crash", "hang", "pass"], chance.randint(1, 2))
        made = [outcome(it, chance.randint(5, 9), chance.randint(0, 5)) for it in sorted(kinds)]
        stacks = {"stacks": [['a \\"b\\" ]}'], ["\\"]]} if chance.random() < 0.2 else {}
        return [it | stacks for it in made]

    for _ in range(40):
        yield [
            cell(
                f"a/{index}",
                outcomes() if chance.random() < 0.9 else [],
                controls=[{"id": "x", "verdict": "crash", "outcomes": outcomes()}],
                metrics={"seconds": [chance.random() for _ in range(3)]},
            )
            for index in range(8)
        ]


def test_lines_that_repeat_add_up_as_those_that_do_not(harness):
    for night, cells in enumerate(nights(random.Random(1))):
        path = write_run(harness, cells, days_ago=night)
        unique = path.read_text().replace('"kind"', f'"night": {night}, "kind"')
        harness.write(f"unique/{path.name}", unique)
    repeated, unique = (
        harness("report", "--json", harness.folder / it).cells() for it in ("runs", "unique")
    )
    assert all(it.pop("night") is not None for it in unique)
    assert repeated == unique


@pytest.mark.parametrize(
    "damage", [('"count": 10', '"count": -1'), ("}]", "}"), ('"pass", "count', '"fine", "count')]
)
def test_damage_is_named_in_a_line_that_repeats_another(harness, damage):
    write_run(harness, [cell()])
    write_run(harness, [cell()], days_ago=1)
    path = write_run(harness, [cell()], days_ago=2)
    path.write_text(path.read_text().replace(*damage))
    result = harness("report", "--json", harness.results)
    assert result.json["problems"][0].startswith(f"{path}:2:")
    assert result.cell()["trials"] == 20
