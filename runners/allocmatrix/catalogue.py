"""Finds the cases and reads their header comments, so that planning needs no build."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from allocmatrix.document import read_text
from allocmatrix.errors import BadInput, hint

KINDS = ("contract", "hazard", "control")
NEEDS = ("device", "every-device", "quiet-gpu", "memory-pools", "host-register", "cublas")
_WORDS: dict[str, tuple[str, ...] | None] = {
    "kind": KINDS,
    "needs": NEEDS,
    "timed": ("yes", "no"),
    "runtime": ("linked", "dlopen"),
    "source": None,
}


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    kind: str
    needs: tuple[str, ...]
    timed: bool
    loads_runtime: bool


def read_cases(folder: Path) -> dict[str, Case]:
    paths = []
    for path in sorted(folder.rglob("*.c")):
        parts = path.relative_to(folder).parts
        if parts[0] == "support" or any(part.startswith(".") for part in parts):
            continue
        if len(parts) != 2:
            raise BadInput(f"{path} would never run: a case is {folder}/<area>/<behaviour>.c")
        paths.append(path)
    if not paths:
        raise BadInput(f"there is no case in {folder}; a case is <area>/<behaviour>.c")
    return {case.name: case for case in map(_read_case, paths)}


def _read_case(path: Path) -> Case:
    name = f"{path.parent.name}/{path.stem}"
    if not re.fullmatch(r"\w[\w-]*/\w[\w-]*", name, re.ASCII):
        raise BadInput(f"{path}: a case's folder and name hold only letters, digits, '_' and '-'")
    fields = _read_header(path)
    if len(fields.get("kind", [])) != 1:
        raise BadInput(f"{path}:1: the header comment needs one `kind:`, of {', '.join(KINDS)}")
    kind = fields["kind"][0]
    needs = tuple(fields.get("needs", []))
    if kind == "control" and needs:
        raise BadInput(f"{path}:1: a control makes no CUDA call, so it cannot need {needs[0]}")
    if "device" not in needs and set(needs) - {"cublas"}:
        needs = ("device", *needs)
    timed = fields.get("timed") == ["yes"]
    return Case(name, path, kind, needs, timed, fields.get("runtime") == ["dlopen"])


def _read_header(path: Path) -> dict[str, list[str]]:
    comment = re.match(r"\s*/\*.*?\*/", read_text(path), re.DOTALL)
    if not comment:
        raise BadInput(f"{path}:1: a case starts with a /* header comment */")
    fields: dict[str, list[str]] = {}
    for number, key, text in _key_lines(comment[0]):
        if key not in _WORDS:
            raise BadInput(f"{path}:{number}: unknown key '{key}'; {hint(key, _WORDS)}")
        if key in fields:
            raise BadInput(f"{path}:{number}: '{key}' is repeated")
        fields[key] = text.lower().replace(",", " ").split()
        valid = _WORDS[key]
        for word in fields[key]:
            if valid and word not in valid:
                raise BadInput(f"{path}:{number}: {key} cannot be '{word}'; {hint(word, valid)}")
    return fields


def _key_lines(comment: str) -> Iterator[tuple[int, str, str]]:
    """Prose may hold a colon too, so keys count only in a paragraph that has one of ours."""
    lines = enumerate((line.strip().strip("/*").strip() for line in comment.split("\n")), start=1)
    for _, paragraph in itertools.groupby(lines, key=lambda line: bool(line[1])):
        keyed = [
            (number, found[1].lower(), found[2])
            for number, line in paragraph
            if (found := re.match(r"(\w+)\s*:(?!//)(.*)", line))
        ]
        if any(key in _WORDS for _, key, _ in keyed):
            yield from keyed
