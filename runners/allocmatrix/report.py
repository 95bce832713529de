"""`report` and `merge`: has the judge merge records, and publish them."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from allocmatrix.build import Build
from allocmatrix.errors import BadInput, NoAnswer
from allocmatrix.files import LOCAL_RUNS, PUBLISHED, say, write_if_changed
from allocmatrix.sweep import exit_code, judge

_TITLE = b"# Host allocators and CUDA"


def record_paths(named: Sequence[Path]) -> list[Path]:
    for path in named:
        if not path.exists():
            raise BadInput(f"{path} does not exist")
    return list(named) or [folder for folder in (PUBLISHED, LOCAL_RUNS) if folder.is_dir()]


def publish(build: Build, records: Sequence[Path], folder: Path, changes_only: bool = False) -> int:
    """Copies the records' compact form into the folder, and makes its table anew."""
    page = folder / "README.md"
    if page.exists() and not page.read_bytes().startswith(_TITLE):
        raise BadInput(f"{page} is not a table of allocmatrix's, and publishing would replace it")
    verb = "publish-changes" if changes_only else "publish"
    if code := exit_code(judge(build, verb, f"--to={folder}", "--", *records)):
        return code
    if not (folder / "runs").is_dir():
        return 0
    command = judge(build, "report", "--format=markdown", "--", folder / "runs")
    table = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if table.returncode:
        raise NoAnswer(f"a record in {folder} is damaged; `report --results {folder}` names it")
    if write_if_changed(page, table.stdout):
        say(f"The published table is {page}")
    return 0


def merge(
    build: Build, records: Sequence[Path], labels: Sequence[str], *options: str
) -> list[str | Path]:
    """The judge's command line for the verdict on a whole sweep."""
    return judge(
        build, "merge", *(f"--expect={label}" for label in labels), *options, "--", *records
    )


def append_summary(command: Sequence[str | Path], summary: Path) -> None:
    with summary.open("ab") as file:
        subprocess.run(command, stdout=file, check=False)
