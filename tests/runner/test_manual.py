"""The manual's links lead somewhere, and its examples fit the published results."""

import re
import shlex

import pytest

from harness import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page):
    for address in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = address.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda it: it.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES) <= {target for target, _ in links(README)}


def example(page, mark):
    """The words of the command that has MARK, and the lines of output below it."""
    pattern = rf"(?m)^(?:\$ )?\./allocmatrix (.*{mark}.*)\n((?:(?!```).*\n)*)"
    ((command, output),) = re.findall(pattern, (ROOT / "docs" / page).read_text())
    return shlex.split(command), output


def test_the_sample_answer_has_the_verdict_that_check_gives(harness):
    """Its figures move with every night that is published."""
    words, output = example("upgrading.md", "--results results")
    assert harness(*words).out.splitlines()[:2] == output.splitlines()[:2]


def test_the_comparison_of_allocators_has_published_evidence(harness):
    words, _ = example("check.md", "--axis allocator")
    found = harness(*words, "--results", "results", "--json").json
    assert found["verdict"] != "unknown"


def test_the_bug_report_chooses_one_published_failure(harness):
    words, _ = example("bug-reports.md", "loading/")
    done = harness(*words, "--results", "results", "--output", harness.folder)
    assert done.code == 0, done.err
    assert (harness.folder / "reproducer.c").exists()
