"""The upgrade verdict, on invented records."""

import pytest

from harness import ROOT, Harness, validate
from invented import NEW, OLD, cell, failing, outcome, write_run

COMPAT = {"driver": "compat-595"}
UPGRADE = ("--from", "580", "--to", "595")


def check(harness, *options):
    result = harness("check", "--results", harness.results, "--json", *options)
    validate(result.json, "check")
    assert result.code == {"no-regression": 0, "regressed": 1, "unknown": 3}[result.json["verdict"]]
    return result.json


def upgrade(harness, before, after, *options):
    write_run(harness, before)
    write_run(harness, after)
    return check(harness, *UPGRADE, *options)


def timed(*samples):
    return {"measures": ["call_ns"], "metrics": {"call_ns": samples}}


def around(middle, count=10, step=1):
    return timed(*(middle + step * index for index in range(count)))


def peak(mib):
    return {"metrics": {"peak_rss_kib": [1024 * mib + index for index in range(10)]}}


# For each cell: its state, and what cell() takes on each side.
SITUATIONS = {
    "clean": ({}, {}),
    "clean, slower within the threshold": (around(1000), around(1200)),
    "clean, slower within the noise": (around(10, step=100), around(150, step=100)),
    "clean, faster": (around(1000), around(100)),
    "clean, a few MiB more": (peak(10), peak(20)),
    "new": ({"outcomes": 100}, {"outcomes": failing(30)}),
    "new, each time after one pass": ({"outcomes": 1}, {"outcomes": failing(20, 20)}),
    "new, in another way": ({"outcomes": failing(100, kind="fail")}, {"outcomes": failing(100)}),
    "worse": ({"outcomes": failing(10)}, {"outcomes": failing(60)}),
    "worse, slower": (around(1000), around(1300)),
    "worse, larger": (peak(200), peak(300)),
    "fixed": ({"outcomes": failing(30)}, {"outcomes": 100}),
    "already_failing": ({"outcomes": failing(9, 30)}, {"outcomes": failing(11, 30)}),
    "already_failing, by another signal": (
        {"outcomes": failing(100)},
        {"outcomes": failing(100, code="SIGABRT")},
    ),
    "already_failing, and perhaps lucky": ({"outcomes": failing(30)}, {"outcomes": 2}),
    "suspect, seen only in screening": ({"outcomes": 100}, {"outcomes": failing(0)}),
    "suspect, never confirmed": ({"outcomes": 30}, {"outcomes": [outcome("crash", 30)]}),
    "suspect, a flake that the first side may have missed": (
        {"outcomes": 3},
        {"outcomes": failing(30)},
    ),
    "suspect, with nothing to compare": (None, {"outcomes": failing(100)}),
    "suspect, slower in one sample": (timed(1000), timed(2000)),
    "suspect, beside one unconfirmed failure": (
        {"outcomes": [outcome("crash", 1)]},
        {"outcomes": failing(100)},
    ),
    "suspect, where the first side was refused": (
        {"outcomes": [outcome("unsupported", 1)]},
        {"outcomes": failing(100)},
    ),
    "suspect, with a milder failure beside the old one": (
        {"outcomes": failing(6, 20)},
        {"outcomes": [outcome("crash", 7, 6), outcome("hang", 1), outcome("pass", 14, 14)]},
    ),
    "missing": ({}, None),
    "missing, not tested on both": ({"outcomes": [], "not_tested": "no container"},) * 2,
    "missing, after a flake": ({"outcomes": failing(1)}, None),
    "missing, invalid on both": ({"outcomes": [outcome("invalid", 1)]},) * 2,
    "missing, skipped": ({}, {"outcomes": []}),
    "missing, unsupported": ({}, {"outcomes": [outcome("unsupported", 1)]}),
    "missing, invalid": ({}, {"outcomes": [outcome("invalid", 1), outcome("pass", 9)]}),
    "incomparable, GPU": ({}, {"gpu": "Another GPU"}),
    "incomparable, image": ({"image_digest": "1"}, {"image_digest": "2"}),
    "incomparable, allocator build": ({}, {"hashes": {"case": "1", "allocator": "2"}}),
    "incomparable, toolkit": ({}, {"hashes": {"case": "1", "cudart": "2"}}),
    "incomparable, settings": ({}, {"settings": {"A": "1"}}),
    "incomparable, duration": ({"duration": 2}, {"duration": 0.3}),
    "incomparable, CUDA_VISIBLE_DEVICES": (
        {"devices_chosen": False},
        {"environment": {"CUDA_VISIBLE_DEVICES": "0"}},
    ),
    "incomparable, case revision": ({}, {"hashes": {"case": "2"}, "outcomes": failing(100)}),
}
CASES = {situation: f"a/{index}" for index, situation in enumerate(SITUATIONS)}


@pytest.fixture(scope="module")
def everything(module_harness):
    for side, version in enumerate((OLD, NEW)):
        fields = {CASES[name]: sides[side] for name, sides in SITUATIONS.items()}
        cells = [cell(case, version=version, **it) for case, it in fields.items() if it is not None]
        write_run(module_harness, cells)
    return check(module_harness, *UPGRADE)


@pytest.mark.parametrize("situation", SITUATIONS)
def test_state(everything, situation):
    (found,) = (it for it in everything["cells"] if it["case"] == CASES[situation])
    state, _, detail = situation.partition(", ")
    assert found["state"] == state
    if state == "incomparable":
        assert found["because"].endswith(f"differ in {detail}")


@pytest.mark.parametrize(
    ("situations", "verdict"),
    [
        (["clean", "fixed", "already_failing"], "no-regression"),
        (["clean", "missing", "new"], "regressed"),
        (["clean", "worse, slower"], "regressed"),
        (["clean", "missing"], "unknown"),
        (["clean", "suspect, seen only in screening"], "unknown"),
        (["clean", "incomparable, GPU"], "unknown"),
    ],
)
def test_verdict(everything, module_harness, situations, verdict):
    found = check(module_harness, *UPGRADE, *(f"--case={CASES[it]}" for it in situations))
    assert found["verdict"] == verdict
    assert found["commands"] or verdict != "unknown"


def test_a_run_that_was_cut_short_on_both_sides_clears_nothing(harness):
    options = (*UPGRADE, "--user-mode-only")
    both = [cell(), cell(version=NEW, **COMPAT)]
    cut = write_run(harness, both, days_ago=1, finished=None)
    found = check(harness, *options)
    assert found["verdict"] == "unknown"
    assert found["headline"].startswith(f"the run {cut.stem} did not finish")
    write_run(harness, both)
    assert check(harness, *options)["verdict"] == "no-regression"


def test_a_shard_that_both_sides_lack_clears_nothing(harness):
    def shard(number):
        for version in (OLD, NEW):
            part = {"label": version, "shard": number, "shards": 2}
            write_run(harness, [cell(f"a/{number}", version=version)], part=part)
        return check(harness, *UPGRADE)

    assert shard(1)["headline"].startswith("a shard never reported")
    assert shard(2)["verdict"] == "no-regression"


def test_a_first_side_that_was_cut_short_only_narrows_the_question(harness):
    """It cannot be run again after the upgrade."""
    cut = write_run(harness, [cell()], finished=None)
    write_run(harness, [cell(version=NEW), cell("a/more", version=NEW)])
    found = check(harness, *UPGRADE)
    assert found["verdict"] == "no-regression"
    assert f"the run {cut.stem} did not finish" in found["notes"]


def test_the_sign_off_says_what_it_rests_on_and_never_safe(everything, module_harness):
    options = ["--results", module_harness.results, *UPGRADE]
    text = module_harness("check", *options, "--case", CASES["clean"]).out
    assert f"NO REGRESSION: {OLD} -> {NEW}" in text
    assert "Changed: kernel module, libcuda\n" in text
    assert "Same: GPU, architecture, glibc, case revision\n" in text
    assert "less than 25.9% of the time (95% confidence, at least 10 trials)" in text
    assert "several GPUs" in text
    assert "safe" not in (text + module_harness("check", *options, "--all").out).lower()


def test_the_threshold_can_be_moved(everything, module_harness):
    case = ["--case", CASES["clean, slower within the threshold"]]
    assert check(module_harness, *UPGRADE, *case, "--threshold", "10%")["verdict"] == "regressed"


def test_a_known_issue_that_is_new_is_a_regression_with_its_workaround(harness):
    issue = "{where: {case: a/it}, signature: {outcome: crash}, cause: c, workaround: Do this.}"
    matrix = harness.matrix(known=f"issues: {{listed: {issue}}}")
    found = upgrade(harness, [cell()], [cell("a/it", failing(100), NEW)], "--matrix", matrix)
    assert found["verdict"] == "regressed"
    assert found["cells"][0]["workaround"] == "Do this."
    assert found["cells"][0]["blame"]["on"]


def test_interleaved_trials_speak_for_the_first_side(harness):
    control = cell("a/it", failing(50)) | {"verdict": "crash"}
    after = cell("a/it", failing(55), NEW, controls=[control], **COMPAT)
    write_run(harness, [cell("a/it", failing(4)), after])
    (found,) = check(harness, *UPGRADE, "--user-mode-only")["cells"]
    assert (found["state"], found["interleaved"]) == ("already_failing", True)


def test_a_compat_library_is_half_an_upgrade(harness):
    write_run(harness, [cell(), cell(version=NEW, **COMPAT)])
    found = check(harness, *UPGRADE)
    (command,) = found["commands"]
    assert found["verdict"] == "unknown"
    assert f"kernel module {NEW}" in command["host"]
    assert "--driver installed" in command["command"]
    accepted = check(harness, *UPGRADE, "--user-mode-only")
    assert (accepted["verdict"], accepted["user_mode_only"]) == ("no-regression", True)

    write_run(harness, [cell("a/it", failing(100), NEW)])
    assert check(harness, *UPGRADE, "--user-mode-only")["counts"]["clean"] == 0


@pytest.mark.parametrize(("passes", "failures"), [(100, failing(30)), (3, failing(4, 20))])
def test_one_lucky_trial_does_not_erase_a_failure(harness, passes, failures):
    compat = cell("a/it", failures, NEW, hashes={"case": "1", "libcuda": "1"}, **COMPAT)
    write_run(harness, [cell("a/it", passes), compat])
    write_run(harness, [cell("a/it", 1, NEW)])
    assert check(harness, *UPGRADE)["counts"]["suspect"] == 1
    write_run(harness, [cell("a/it", 100, NEW)])
    assert check(harness, *UPGRADE)["verdict"] == "no-regression"


def test_a_compat_librarys_lone_failure_is_ruled_out_by_trials_or_by_max_rate(harness):
    compat = cell("a/it", failing(0), NEW, hashes={"case": "1", "libcuda": "1"}, **COMPAT)
    write_run(harness, [cell("a/it", 100), compat])
    write_run(harness, [cell("a/it", 100, NEW)])
    assert "unless --max-rate" in check(harness, *UPGRADE)["headline"]
    assert check(harness, *UPGRADE, "--max-rate", "5%")["verdict"] == "no-regression"
    write_run(harness, [cell("a/it", 2000, NEW)])
    assert check(harness, *UPGRADE)["verdict"] == "no-regression"


def test_max_rate_accepts_a_rare_new_kind_beside_an_old_failure(harness):
    after = [*failing(30), outcome("hang", 1)]
    found = upgrade(harness, [cell("a/it", failing(30))], [cell("a/it", after, NEW)])
    assert "unless --max-rate" in found["headline"]
    assert check(harness, *UPGRADE, "--max-rate", "5%")["counts"]["already_failing"] == 1


def test_only_max_rate_accepts_a_failure_that_never_recurs(harness):
    found = upgrade(harness, [cell("a/it", 1000)], [cell("a/it", failing(0, 1000), NEW)])
    assert "unless --max-rate" in found["headline"]
    assert check(harness, *UPGRADE, "--max-rate", "0.4%")["verdict"] == "unknown"
    found = check(harness, *UPGRADE, "--max-rate", "1%")
    assert (found["verdict"], round(found["bound"]["rate"], 4)) == ("no-regression", 0.0047)


def test_max_rate_asks_for_the_trials_that_it_needs(harness):
    found = upgrade(harness, [cell()], [cell("a/it", 298, NEW)], "--max-rate", "1%")
    assert found["verdict"] == "unknown"
    assert "--trials 299" in found["commands"][0]["command"]
    write_run(harness, [cell("a/it", 1, NEW)])
    assert check(harness, *UPGRADE, "--max-rate", "0.01")["verdict"] == "no-regression"


def test_old_evidence_is_stale_and_a_skip_does_not_renew_it(harness):
    write_run(harness, [cell()])
    write_run(harness, [cell(version=NEW)], days_ago=100)
    write_run(harness, [cell("a/it", [], NEW)])
    assert "more than 90 days old" in check(harness, *UPGRADE)["headline"]
    assert check(harness, *UPGRADE, "--max-age", "101")["verdict"] == "no-regression"


def test_old_passes_do_not_prop_up_a_fresh_one(harness):
    write_run(harness, [cell("a/it", 300, NEW)], days_ago=100)
    assert upgrade(harness, [cell()], [cell("a/it", 1, NEW)])["bound"]["trials"] == 1


def test_evidence_from_earlier_sources_is_stale(harness):
    write_run(harness, [cell()], days_ago=2)
    write_run(harness, [cell(version=NEW)], days_ago=2)
    write_run(harness, [cell(version="600.1", hashes={"case": "2"})])
    assert "other sources" in check(harness, *UPGRADE)["headline"]


def test_a_short_pass_does_not_hide_a_long_failure(harness):
    write_run(harness, [cell("a/it", failing(100), NEW, duration=600)], days_ago=1)
    found = upgrade(harness, [cell(duration=1)], [cell(version=NEW, duration=1)])
    assert found["verdict"] == "unknown"


def test_versions_are_never_pooled_and_an_unknown_one_lists_those_on_record(harness):
    for version in ("580.9.1", "580.10.1", NEW):
        write_run(harness, [cell(version=version)])
    found = check(harness, *UPGRADE)
    assert (found["from"], found["counts"]["clean"]) == ("580.10.1", 1)
    assert "580 was read as 580.10.1" in found["notes"][0]
    assert check(harness, "--from", "580", "--to", "580.10")["from"] == "580.9.1"
    found = check(harness, "--from", "580", "--to", "59")
    assert found["verdict"] == "unknown"
    assert found["headline"].endswith(f"on record: 580.9.1, 580.10.1, {NEW}")


def test_a_name_with_no_evidence_is_unknown_and_a_damaged_record_too(harness):
    selectors = ["--allocator", "glibc", "--allocator", "tcmalloc"]
    assert (
        "tcmalloc has no cell"
        in upgrade(harness, [cell()], [cell(version=NEW)], *selectors)["headline"]
    )
    commands = [it["command"] for it in check(harness, *UPGRADE, *selectors)["commands"]]
    assert len(commands) == 2
    assert all("--allocator tcmalloc --driver installed" in it for it in commands)
    harness.write("runs/cut.jsonl", '{"sch')
    assert "cut.jsonl:1" in check(harness, *UPGRADE)["headline"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "580", "--to", OLD], f"are both {OLD}"),
        ([*UPGRADE, "--allocator", "tcmaloc"], "--allocator tcmaloc matches nothing"),
        (["--axis", "allocator", "--from", "glibc", "--to", "tcmaloc"], "tcmaloc matches nothing"),
        ([*UPGRADE, "--max-rate", "5"], "as 5% or 0.05"),
        ([*UPGRADE, "--profile", "usul"], "usual"),
        ([*UPGRADE, "--axis", "toolkit", "--toolkit", "12.9"], "leave out --toolkit"),
    ],
)
def test_bad_usage(everything, module_harness, options, message):
    result = module_harness("check", "--results", module_harness.results, *options)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("axis", "names", "comes_with"),
    [
        (
            "allocator",
            ("glibc", "tcmalloc"),
            {"hashes": {"case": "1", "allocator": "2"}, "link": "static"},
        ),
        ("toolkit", ("12.9", "13.0"), {"hashes": {"case": "1", "cudart": "2"}}),
        ("platform", ("host", "debian-13"), {"glibc": "2.41", "image_digest": "1"}),
    ],
)
def test_other_axes_are_compared_on_one_driver(harness, axis, names, comes_with):
    second = {axis: names[1]} | comes_with
    write_run(harness, [cell(), cell(**second), cell("a/b"), cell("a/b", failing(100), **second)])
    write_run(harness, [cell("a/b", version=NEW, **second)])
    found = check(harness, "--axis", axis, "--from", names[0], "--to", names[1])
    states = {it["case"]: it["state"] for it in found["cells"] if it["to"]}
    assert states == {"a/it": "clean", "a/b": "new"}


def test_a_profile_saves_selectors_and_a_selector_overrides_it(harness):
    matrix = harness.matrix("profiles:\n  Mine: {allocator: tcmalloc, gpu: invented*}\n")
    options = ["--matrix", matrix, "--profile", "mine"]
    before = [cell(), cell(allocator="tcmalloc"), cell(allocator="tcmalloc", gpu="Other")]
    after = [cell("a/it", failing(100), NEW), cell(version=NEW, allocator="tcmalloc")]
    assert upgrade(harness, before, after, *options)["verdict"] == "no-regression"
    assert check(harness, *UPGRADE, *options, "--allocator", "glibc")["verdict"] == "regressed"
    assert {it["allocator"] for it in harness("plan", "--json", *options).cells()} == {"tcmalloc"}


def test_the_published_records_show_the_slower_pointer_query(tmp_path):
    options = ["--results", ROOT / "results", "--profile", "usual", "--json", *UPGRADE]
    found = Harness(tmp_path)("check", *options).json
    assert found["verdict"] == "regressed"
    assert {it["case"] for it in found["cells"] if it["state"] in ("new", "worse")} == {
        "timing/pointer_query"
    }


def test_audit_cells_do_not_stand_in_for_native_ones(harness):
    before, after = cell(tool="audit"), cell(tool="audit", version=NEW)
    verdict = upgrade(harness, [before], [after])
    assert verdict["verdict"] == "unknown"
    assert any("only audit cells" in reason for reason in verdict["reasons"])
    assert harness("report", "--results", harness.results, "--json").json["standings"] == []
    assert upgrade(harness, [cell()], [cell(version=NEW)])["verdict"] == "no-regression"


@pytest.mark.parametrize(
    ("loops", "said"),
    [
        ([("a/1", 0.3), ("a/2", 0.3)], "0.3 s,"),
        ([("a/1", 0.3), ("a/1", 300), ("a/2", 0.3)], "0.3 s (1 case ran up to 300 s),"),
        ([("a/1", 0.3), ("a/1", 300), ("a/2", 300)], "300 s,"),
    ],
)
def test_a_long_loop_covers_only_its_own_case(harness, loops, said):
    before, after = (
        [cell(version=version), *(cell(case, version=version, duration=it) for case, it in loops)]
        for version in (OLD, NEW)
    )
    limits = upgrade(harness, before, after)["not_covered"]
    assert f"loops longer than {said} and the memory that loops take" in limits
