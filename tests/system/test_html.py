"""The HTML page, in headless Chromium, on invented records."""

import json
import re
import shlex
from pathlib import Path
from urllib.request import url2pathname

import pytest

import browser
import explained
import invented
from harness import ROOT, require

HEADER, PATTERN = map(json.loads, (ROOT / "tests/golden/run.jsonl").read_text().splitlines()[:2])
AXES = ("case", "allocator", "link", "toolkit", "cudart", "driver", "platform")
OLD, NEW = "580.1.2", "595.1.2"
OLD_GRID, NEW_GRID = f"Driver {OLD} (installed)", f"Driver {NEW} (compat-595)"
NEWER = {"driver": "compat-595", "libcuda_version": NEW}
GLIBC = "glibc 2.39, Invented Linux"
DEEP_BIND = "loading/deep_bind_driver"
STACK = ["libc.so.6+0x9ec0c (abort)", "libcuda.so.1+0x3279af (cuInit)"]


def outcome(kind, code=None, message=None, **fields):
    signature = f"{kind} {code} in run: {message}" if code else kind
    made = {"signature": signature, "outcome": kind, "code": code, "message": message}
    return made | {"phase": code and "run", "count": 21, "confirming": 20} | fields


PASS = outcome("pass")
ABORT = outcome("crash", "SIGABRT", "free(): invalid pointer", seed=77, stacks=[STACK])


def cell(case, allocator, *outcomes, **fields):
    made = PATTERN | {"case": case, "allocator": allocator, "tool": "native", "kind": "contract"}
    made |= {"outcomes": list(outcomes), "verdict": outcomes[0]["outcome"] if outcomes else "skip"}
    failures = sum(it["count"] for it in outcomes if it["outcome"] == "crash")
    made |= {"trials": sum(it["count"] for it in outcomes), "failures": failures} | fields
    return made | {"id": ",".join(f"{axis}={made[axis]}" for axis in AXES)}


def timed(allocator, samples, **fields):
    metrics = {"call_ns": samples, "peak_rss_kib": [2048], "seconds": [1]}
    numbers = {"measures": ["call_ns", "peak_rss_kib"], "metrics": metrics}
    return cell("timing/it", allocator, PASS, **numbers, **fields)


CELLS = [
    *(cell("a/fine", name, PASS) for name in ("glibc", "tcmalloc", "jemalloc")),
    cell("a/fine", "tcmalloc", PASS, link="static"),
    cell("a/odd", "glibc", outcome("unsupported", "cuda 35", "too old")),
    cell("a/odd", "jemalloc", reason="needs two GPUs"),
    cell("a/shared", "glibc", ABORT),
    cell("a/shared", "tcmalloc", ABORT, controls=[cell("a/shared", "glibc", ABORT)]),
    cell(DEEP_BIND, "glibc", PASS),
    cell(
        DEEP_BIND,
        "tcmalloc",
        ABORT,
        controls=[cell(DEEP_BIND, "glibc", PASS)],
        proof={"malloc": "/home/some one/libtcmalloc.so.4", "libcuda": "/home/lib/libcuda.so.1"},
        settings={"HEAPPROFILE": "/home/some one/heap"},
    ),
    timed("glibc", [100, 400, 200]),
    cell("a/fine", "glibc", PASS, **NEWER),
    cell("a/fine", "tcmalloc", ABORT, **NEWER),
    cell(DEEP_BIND, "tcmalloc", ABORT, **NEWER),
    timed("glibc", [800], **NEWER),
]
EARLIER = [cell("a/fine", "glibc", ABORT, fingerprint="earlier")]
EARLIER_RUN = {"run": "20251231T000000Z-00000001", "started": "2025-12-31T00:00:00Z"}


def record(harness, name, cells, **header):
    lines = [HEADER | {"cells": len(cells)} | header, *cells]
    return harness.write(name, "".join(json.dumps(line) + "\n" for line in lines))


def usual_records(harness, folder, cells=CELLS):
    command = ["/home/some one/allocmatrix", "run", "--matrix", "/home/some one/ours.yaml"]
    return [
        record(
            harness, f"{folder}/runs/{HEADER['run']}.jsonl", cells, command=command, published=True
        ),
        record(harness, f"{folder}/runs/{EARLIER_RUN['run']}.jsonl", EARLIER, **EARLIER_RUN),
    ]


def page_of(harness, name, *arguments, code=0, **options):
    result = harness("report", "--format", "html", *arguments, **options)
    assert result.code == code, result.err
    return harness.write(name, result.out)


@pytest.fixture(scope="module")
def usual(module_harness):
    records = usual_records(module_harness, "some one")
    return page_of(module_harness, "some one/index.html", *records)


@pytest.fixture(scope="module")
def module_tab():
    require(browser.CHROMIUM, "Chromium")
    with browser.started() as chromium:
        yield browser.Tab(chromium)


@pytest.fixture
def tab(module_tab):
    module_tab.complaints.clear()
    yield module_tab
    assert not module_tab.complaints


def square(tab, case, allocator):
    column = [it.split()[0] for it in tab.grids()[OLD_GRID]["case"]].index(allocator)
    return tab.page.locator(".grid tr", has_text=case).first.locator("td").nth(column)


def evidence(tab, within):
    """The line of the record that the link leads to."""
    link = tab.page.locator(f"{within} a[href^='runs/']").evaluate("link => link.href")
    path, line = url2pathname(link.removeprefix("file://")).split("#L")
    return json.loads(Path(path).read_text().splitlines()[int(line) - 1])


def test_the_same_records_give_the_same_bytes_anywhere(harness, usual):
    records = usual_records(harness, "elsewhere")[::-1]
    env = {"TZ": "Asia/Tokyo"}
    again = page_of(harness, "again.html", *records, cwd=harness.folder, env=env)
    text = usual.read_text()
    assert again.read_text() == text
    assert text.startswith("<!DOCTYPE html>")
    assert '<meta name="generator" content="allocmatrix">' in text[:300]
    assert not re.search(r"/home|some one|safe", text, re.IGNORECASE)


def test_a_new_cell_changes_few_lines(harness, usual):
    records = usual_records(harness, "some one", [*CELLS, cell("a/fine", "added", PASS)])
    later = page_of(harness, "later.html", *records)
    before, after = (set(path.read_text().splitlines()) for path in (usual, later))
    assert len(before - after) <= 5 and 0 < len(after - before) <= 10


def test_it_shows_what_the_audit_found(harness, tab):
    found = invented.audited(invented.finding(), not_run={"call-during-exit": "no <b>GPU"})
    tab.open(page_of(harness, "audit.html", invented.write_run(harness, [found])))
    assert tab.texts("#audits td")[2:] == [
        *("1 of 1", "1,000", "75%", "heap-overflow in libext.so, in a/it: new"),
        "call-during-exit, in a/it: no <b>GPU",
    ]
    tab.page.locator(".grid [data-cell]").click()
    tab.page.locator("#detail pre").first.wait_for()
    assert tab.texts("#detail pre") == [
        "#0 libext.so+0x10 (pack) ext.c:7\n#1 app+0x20 (main)",
        "#0 libext.so+0x30 (make)",
    ]
    assert "library; the audit found heap-overflow in libext.so" in tab.text("#detail")


def test_the_heat_map_has_the_judges_words(tab, usual):
    tab.open(usual)
    crash = "crash 20/20"
    assert tab.grids()[OLD_GRID] == {
        "case": [GLIBC, "tcmalloc", "jemalloc"],
        "a/fine": ["pass 0/21"] * 3,
        "a/fine link=static": ["\N{EN DASH}", "pass 0/21", "\N{EN DASH}"],
        "a/odd": ["unsupported", "\N{EN DASH}", "skip"],
        "a/shared": [f"{crash} NEW", f"{crash} NEW (g)", "\N{EN DASH}"],
        DEEP_BIND: ["pass 0/21", crash, "\N{EN DASH}"],
        "timing/it": ["pass 0/21", "\N{EN DASH}", "\N{EN DASH}"],
    }
    assert ["user mode only" in title for title in tab.texts(".driver h4")] == [False, True]
    assert "test double" in tab.text("#notes")


def test_standings_have_counts_a_date_and_evidence(tab, usual):
    tab.open(usual, driver=NEW, allocator="tcmalloc")
    assert "user mode only" in tab.text("#standings summary")
    allocator, status, summary, *rest = tab.texts("#standings td")
    assert (allocator, status) == ("tcmalloc", "no")
    assert "a/fine crash 20/20" in summary
    assert rest[:2] == ["0 of 2", "2026-01-01"]
    assert evidence(tab, "#standings")["id"] == cell("a/fine", "tcmalloc", **NEWER)["id"]


def test_the_page_opens_on_the_grid_and_on_the_verdict_of_check(harness, tab, usual):
    tab.open(usual)
    assert tab.texts(".builds thead th")[1:] == [OLD, f"{NEW}*"]
    assert tab.texts(".builds tr:has-text('tcmalloc') .mark") == ["no", "no"]
    assert not tab.texts("#builds .pass")
    assert tab.page.locator("#own").bounding_box()["y"] < tab.page.viewport_size["height"] / 2
    assert (
        tab.page.locator("#filters").bounding_box()["y"]
        > tab.page.locator("#builds").bounding_box()["y"]
    )
    for index, verdict in enumerate(("unknown", "regressed")):
        tab.choose("My allocator", tab.texts("#own-mine option")[index])
        tab.page.reload()
        _, *words = shlex.split(tab.text("#own code"))
        assert harness(*words, usual.parent, "--json").json["verdict"] == verdict
        assert verdict in tab.text("#own-verdict")
    assert "a/fine" in tab.text("#own ul")

    size = tab.page.viewport_size
    tab.page.set_viewport_size({"width": 360, "height": 740})
    width = tab.page.evaluate("document.documentElement.scrollWidth")
    tab.page.set_viewport_size(size)
    assert width == 360


def test_the_verdict_names_another_build_that_it_rests_on(harness, tab, released_runs):
    older = [it for it in released_runs.iterdir() if "timing/pointer_query" in it.read_text()]
    build = {"family": "tcmalloc", "version": "2.10", "origin": "Debian 12"}
    today = invented.cell(allocator="tcmalloc", allocator_build=build, version="580.178.04")
    tab.open(page_of(harness, "both.html", *older, invented.write_run(harness, [today])))
    titles = tab.texts("#own-mine option")
    for start, is_said in (("tcmalloc (2.10, Debian 12)", True), ("tcmalloc-conda", False)):
        tab.choose("My allocator", next(it for it in titles if it.startswith(start)))
        assert ("includes records of tcmalloc-conda" in tab.text("#own-answer")) == is_said


def test_a_page_with_no_grid_says_why(harness, tab):
    axes = dict.fromkeys(("driver", "toolkit", "cudart"), "none")
    alone = invented.cell(kind="control", version=None, **axes)
    tab.open(page_of(harness, "alone.html", invented.write_run(harness, [alone])))
    (said,) = tab.texts("#builds p")
    assert "No answer: none of these tests ran with an NVIDIA driver" in said


def test_a_click_shows_outcomes_stack_proof_and_replay(tab, usual):
    tab.open(usual)
    square(tab, DEEP_BIND, "tcmalloc").click()
    for _ in ("clicked", "reloaded"):
        shown = tab.text("dialog[open]")
        for wanted in (ABORT["signature"], "1/1 screening, 20/20 confirming", *STACK):
            assert wanted in shown
        for wanted in ("libtcmalloc.so.4", f"glibc on {OLD}: pass 0/21", HEADER["started"]):
            assert wanted in shown
        assert evidence(tab, "dialog")["proof"]["libcuda"].endswith("/libcuda.so.1")
        assert shlex.split(tab.text("dialog code")) == shlex.split(
            f"./allocmatrix run --matrix ours.yaml --case {DEEP_BIND} --allocator tcmalloc"
            " --link preload --toolkit 12.9 --cudart shared --driver installed --platform host"
            " --env plain --tool native --seed 77"
        )
        tab.page.reload()

    tab.page.get_by_role("link", name="deep-bind-frees-through-glibc").click()
    assert f"first on driver {OLD} and last on {NEW}" in tab.page.inner_text("article")
    tab.page.get_by_role("link", name="2 cells").click()
    tab.page.wait_for_selector(".grid")
    assert [list(grid) for grid in tab.grids().values()] == [["case", DEEP_BIND]] * 2


def test_an_older_record_stands_behind_the_newer(tab, usual):
    tab.open(usual)
    square(tab, "a/fine", "glibc").click()
    tab.page.get_by_role("button", name="crash 20/20 NEW (older)").click()
    assert EARLIER_RUN["started"] in tab.text("dialog[open]")
    assert f"run {EARLIER_RUN['run']}, not published" in tab.text("dialog[open]")


def test_filters_live_in_the_address(tab, usual):
    tab.open(usual)
    tab.choose("Driver", OLD)
    tab.choose("Case", "a/*")
    tab.choose("Rows", "failing")
    assert tab.state() == {"driver": OLD, "case": "a/*", "rows": "failing"}
    tab.page.reload()
    assert {name: list(rows) for name, rows in tab.grids().items()} == {
        OLD_GRID: ["case", "a/shared"]
    }
    assert tab.page.input_value("#menu-case") == "a/*"
    tab.page.go_back()
    tab.page.wait_for_selector("td.unsupported")
    assert tab.page.input_value("#menu-rows") == ""


def test_an_address_may_name_what_the_records_lack(tab, usual):
    tab.open(usual, allocator="gone", cell="constructor", view="__proto__")
    assert tab.text("#status") == "No cell matches."
    assert tab.text("#menu-allocator :checked") == "gone (not on record)"
    assert tab.text("dialog[open] h2") == "No such cell"


def test_a_comparison_judges_what_the_filters_leave(tab, usual):
    tab.open(usual, view="compare")
    assert tab.state() == {"view": "compare", "from": OLD, "to": NEW}
    assert tab.texts("#pairs summary")[0] == "New: 1"
    assert tab.texts("#pairs details:first-child button") == ["pass 0/21", "crash 20/20 NEW"]
    assert f"kernel module of {NEW} was not tested" in tab.text("#verdict")

    tab.choose("Allocator", "jemalloc")
    tab.choose("Case", "a/*")
    tab.page.reload()
    assert "unknown" in tab.text("#verdict h2")
    assert tab.texts("#pairs summary") == ["Missing: 1"]
    assert tab.text("#view code") == (
        f"./allocmatrix check --from {OLD} --to {NEW} --allocator jemalloc --case 'a/*'"
    )
    tab.choose("To driver", OLD)
    assert tab.text("#status") == "Choose two different drivers."


def test_the_page_and_check_agree_on_every_selection(harness, tab):
    made, failing = invented.cell, invented.failing
    gpu, none = {"needs": ["device"]}, {"needs": []}
    sides = {
        ("a/sound", "glibc"): (10, 10, gpu),
        ("a/sound", "tcmalloc"): (10, failing(100), gpu),
        ("b/loads", "glibc"): (10, 10, none),
        ("b/loads", "jemalloc"): (10, 10, none),
        ("c/replaced", "mimalloc"): (10, 10, gpu),
        # This one is new by itself, and only a suspect among the flaky ones.
        ("d/rare", "tbbmalloc"): (100, failing(9), gpu),
        **{(f"d/flaky{it}", "tbbmalloc"): (failing(30), failing(30), gpu) for it in range(9)},
    }
    replaced = made("c/replaced", failing(100), NEW, allocator="mimalloc", hashes={"case": "0"})
    invented.write_run(harness, [replaced], days_ago=1)
    for side, version in enumerate((OLD, NEW)):
        cells = [
            made(case, it[side], version, allocator=allocator, **it[2])
            for (case, allocator), it in sides.items()
        ]
        invented.write_run(harness, cells)
    page = page_of(harness, "page.html", harness.results)
    selections = [
        ({}, "regressed"),
        ({"allocator": "glibc"}, "no-regression"),
        ({"allocator": "tcmalloc"}, "regressed"),
        ({"allocator": "jemalloc"}, "unknown"),
        ({"allocator": "jemalloc", "case": "b/loads"}, "no-regression"),
        ({"allocator": "jemalloc", "case": "b/*"}, "unknown"),
        ({"allocator": "jemalloc", "case": "a/*"}, "unknown"),
        ({"allocator": "mimalloc"}, "unknown"),
        ({"case": "d/*"}, "unknown"),
        ({"case": "d/rare"}, "regressed"),
    ]
    for filters, verdict in selections:
        options = [f"--{name}={value}" for name, value in filters.items()]
        answer = harness("check", harness.results, "--from", OLD, "--to", NEW, "--json", *options)
        assert answer.json["verdict"] == verdict, filters
        tab.open(page, view="compare", **filters)
        assert verdict.replace("-", " ") in tab.text("#verdict h2"), filters
        for state, count in answer.json["counts"].items():
            assert f"{state.replace('_', ' ')} {count}" in tab.text("#verdict"), filters


def test_the_detail_leaves_out_invalid_trials_and_names_unchecked_frames(harness, tab):
    outcomes = [
        ABORT | {"count": 3, "confirming": 0, "stacks": []},
        invented.outcome("invalid", 17),
    ]
    path = invented.write_run(harness, [invented.cell(DEEP_BIND, outcomes, allocator="tcmalloc")])
    tab.open(page_of(harness, "page.html", path))
    square(tab, DEEP_BIND, "tcmalloc").click()
    for wanted in (
        "3/3 screening",
        "17/20 screening",
        "3 failures in 3 trials",
        "frames were not checked",
    ):
        assert wanted in tab.text("dialog[open]")


def test_plots_draw_medians_from_zero(tab, usual):
    tab.open(usual, view="plots")
    assert tab.texts("#view h2") == ["Latency", "Memory"]
    assert tab.texts("figcaption b") == ["call_ns", "peak_rss_kib"]
    latency = tab.page.locator("figure").first
    assert latency.locator("td").all_text_contents() == [
        *(OLD, "", "200 (3)"),
        *(f"{NEW}*", "", "800 (1)"),
    ]
    short, long = (bar.bounding_box()["width"] for bar in latency.locator(".bar").all())
    assert long / short == pytest.approx(4, rel=0.02)


def test_the_keyboard_reaches_a_cell_and_comes_back(tab, usual):
    def focused():
        column = tab.page.evaluate("document.activeElement.cellIndex")
        return [tab.text("tr:focus-within th"), tab.texts(".grid:focus-within thead th")[column]]

    tab.open(usual)
    for _ in range(60):
        tab.press("Tab")
        if tab.texts(".grid td:focus"):
            break
    assert focused() == ["a/fine", GLIBC]
    tab.press("ArrowRight", "ArrowDown", "ArrowDown")
    assert focused() == ["a/shared", "tcmalloc"]
    tab.press("Enter")
    assert tab.text("dialog[open] h2") == "a/shared under tcmalloc"
    tab.press("Escape")
    tab.page.wait_for_url(lambda url: "cell=" not in url)
    assert focused() == ["a/shared", "tcmalloc"]
    tab.press("Home", "Control+End")
    assert focused() == ["timing/it", GLIBC]
    tab.press("Tab")
    assert tab.page.locator(".grid:focus-within").get_attribute("aria-label").startswith(NEW_GRID)


def test_the_search_gives_the_answers_of_explain(tab, usual):
    tab.open(usual, view="issues")
    ask = "(text) => searchIssues(text).map((it) => `${it.fit} ${it.issue.id}`)"
    texts = list(explained.texts())
    assert [(text, tab.page.evaluate(ask, text)) for text, _ in texts] == texts


def test_a_pasted_message_shows_what_to_do(tab, usual):
    tab.open(usual, view="issues")
    tab.page.fill("#paste", "starting\n<jemalloc>: Unsupported system page size\n")
    assert (
        tab.text("article .warning") == "Likely cause: “<jemalloc>: Unsupported system page size”"
    )
    for words in ("getconf PAGESIZE", "--with-lg-page=16", "./allocmatrix try", "not measured"):
        assert words in tab.text("article")
    assert tab.state() == {"view": "issues"}
    tab.page.fill("#paste", "free(): invalid pointer")
    assert "does not settle" in tab.text("#status")
    tab.page.fill("#paste", "Segmentation fault (core dumped)")
    assert tab.text("#status").startswith("No known issue matches")
    assert not tab.texts("article")


def hostile(name):
    return f"{name}</script><!--<script>\"'`&amp;\u2028<img src=x onerror=alert(1)>"


def test_hostile_text_stays_text(harness, tab):
    def fields(*names):
        return {name: hostile(name) for name in names}

    failure = outcome("crash", "SIGSEGV", hostile("message"), stacks=[[hostile("frame")]])
    failure["evidence"] = "javascript:alert(2)"
    of_cell = fields("link", "toolkit", "cudart", "driver", "platform", "env", "tool", "kind")
    of_cell |= fields("allocator_version", "toolkit_version", "libcuda_version", "gpu")
    of_cell |= fields("fingerprint", "image_digest")
    of_run = fields("os", "glibc", "architecture", "kernel_module", "run", "started")
    bad = cell(hostile("case"), hostile("allocator"), failure, **of_cell)
    bad |= {
        "evidence": "javascript:alert(1)",
        "proof": {"malloc": hostile("malloc"), hostile("proof"): ["it"]},
        "settings": {hostile("variable"): hostile("value")},
        "settings_check": {hostile("variable"): hostile("check")},
        "controls": [cell("a/it", hostile("control"), PASS)],
        "measures": [hostile("metric"), "broken"],
        "metrics": {hostile("metric"): [1], "broken": [float("nan")]},
    }
    skipped = cell("a/skipped", "glibc", reason=hostile("reason"))
    before = cell(hostile("compared"), hostile("standing"), PASS)
    after = cell(hostile("compared"), hostile("standing"), failure, **NEWER)
    issue = fields("cause", "workaround") | {"where": {"case": ["*", hostile("where")]}}
    issue["signature"] = {"outcome": "crash", "message": ["*", hostile("glob")]}
    matrix = harness.matrix(known=json.dumps({"issues": {"listed": issue}}))
    records = [
        record(harness, "a.jsonl", [bad], command=[hostile("command")], **of_run),
        record(harness, "b.jsonl", [before, after, skipped, skipped | NEWER | {"id": "it"}]),
        harness.write("<img src=x>.jsonl", "damaged\n"),
    ]
    page = page_of(harness, "page.html", "--matrix", matrix, *records, code=3)
    assert str(harness.folder) not in page.read_text()

    seen = []

    def look():
        seen.append(tab.text("header:has(h1)") + tab.text("main") + tab.text("dialog"))
        assert not tab.texts("img, a[href]:not([href^='#'], [href^='runs/'])")
        assert len(tab.texts("script")) == 2

    tab.open(page, view="compare", **{"from": OLD, "to": NEW})
    assert hostile("compared") in tab.text("#pairs")
    look()
    tab.open(page, allocator=hostile("standing"), driver=NEW)
    assert hostile("compared") in tab.text("#standings")
    look()
    for state in ({"view": "plots"}, {"view": "issues"}, {"case": hostile("address")}):
        tab.open(page, **state)
        look()
    for case in (bad["case"], skipped["case"]):
        tab.open(page, case=case)
        tab.page.locator(".grid [data-cell]").first.click()
        look()

    names = [*of_cell, *of_run, "case", "allocator", "message", "frame", "malloc", "proof"]
    names += ["variable", "value", "check", "control", "metric", "reason", "cause", "workaround"]
    names += ["where", "glob", "address"]
    assert [name for name in names if hostile(name) not in "".join(seen)] == []
    assert "<img src=x>.jsonl" in seen[0]


def test_only_a_record_becomes_a_link(harness, tab, usual):
    altered = usual.read_text().replace('"runs/2026', '"javascript:alert(1)//runs/2026')
    tab.open(harness.write("page.html", altered), driver=NEW, allocator="tcmalloc")
    tab.page.locator(".grid [data-cell]").first.click()
    for within in ("#standings", "dialog"):
        assert "javascript:alert(1)" in tab.text(within)
        assert not tab.texts(f"{within} a:not([href^='#'])")


def test_the_policy_stops_a_script_that_is_not_the_pages_own(harness, tab, usual):
    added = "<script>document.title = 'ran'</script></body>"
    tab.open(harness.write("page.html", usual.read_text().replace("</body>", added)))
    assert tab.page.title() == "Host allocators and CUDA"
    assert "Content Security Policy" in tab.complaints.pop().text


def test_twenty_thousand_cells_open_and_differ_without_colour(harness, tab):
    kinds = {
        "pass": ([PASS], {}),
        "broken": ([ABORT], {}),
        "shared": ([ABORT], {"controls": [cell("a/it", "glibc", ABORT)]}),
        "unsupported": ([outcome("unsupported")], {}),
        "invalid": ([outcome("invalid")], {}),
        "skip": ([], {}),
        "not-tested": ([], {"not_tested": "its GPU failed"}),
    }
    cells = [
        cell(f"many/case{row}", f"a{column}", PASS, platform=f"p{platform}")
        for platform in range(10)
        for row in range(100)
        for column in range(20)
    ]
    for index, (outcomes, fields) in enumerate(kinds.values()):
        cells[index] = cell("many/case0", f"a{index}", *outcomes, platform="p0", **fields)
    page = page_of(harness, "page.html", record(harness, "run.jsonl", cells))
    assert page.stat().st_size < 150 * len(cells)

    tab.open(page)
    keys = "new Set([...document.querySelectorAll('.grid .mark')].map(it => it.dataset.cell)).size"
    assert tab.page.evaluate(keys) == 20_000
    signs = tab.page.evaluate(
        "kinds => kinds.map(it => document.querySelector(`td.${it}`).textContent)", list(kinds)
    )
    assert len(set(signs)) == len(kinds)
    tab.page.evaluate("""[...document.querySelectorAll('td[tabindex="0"]')].at(-1).focus()""")
    tab.press("End", "Control+End", "Enter")
    replay = tab.page.evaluate("document.querySelector('dialog code').textContent")
    assert re.search("--case many/case99 --allocator a19 .* --platform p9 ", replay)
    tab.page.evaluate("location.hash = 'view=compare'")
    tab.page.wait_for_selector("#filters", state="hidden")
    assert tab.text("#status") == "A comparison needs records of two driver versions."
