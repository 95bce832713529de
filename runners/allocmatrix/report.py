"""`report`: has the judge merge records, and publish them."""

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


def publish(build: Build, records: Sequence[Path], folder: Path) -> int:
    """Copies the records' compact form into the folder, and makes its table anew."""
    page = folder / "README.md"
    if page.exists() and not page.read_bytes().startswith(_TITLE):
        raise BadInput(f"{page} is not a table of allocmatrix's, and publishing would replace it")
    if code := exit_code(judge(build, "publish", f"--to={folder}", "--", *records)):
        return code
    command = judge(build, "report", "--format=markdown", "--", folder / "runs")
    table = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if table.returncode:
        raise NoAnswer(f"a record in {folder} is damaged; `report --results {folder}` names it")
    write_if_changed(page, table.stdout)
    say(f"Published; the table is {page}")
    return 0
