"""A matrix file: the values of each axis, and the suites."""

import fnmatch
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from allocmatrix import document
from allocmatrix.catalogue import Case, read_cases
from allocmatrix.document import Document, Place, as_list
from allocmatrix.errors import BadInput, hint
from allocmatrix.files import ROOT

AXES = ("case", "allocator", "link", "toolkit", "cudart", "driver", "platform", "env")
NONE = "none"  # the toolkit, cudart and driver of a control
HOST = "host"
_USUAL_ALLOCATORS = ("glibc", "tcmalloc", "jemalloc", "mimalloc")
_SOURCES = ("conda", "system", "path")


@dataclass(frozen=True)
class Allocator:
    conda: tuple[str, ...] = ()
    system: tuple[str, ...] = ()
    path: Path | None = None
    library: str | None = None
    archive: str | None = None
    forwarder: bool = False
    env: dict[str, str] = field(default_factory=dict)

    @property
    def is_glibc(self) -> bool:
        return not (self.conda or self.system or self.path)


@dataclass(frozen=True)
class Source:
    """Of a toolkit or a driver. With neither field, it is the host's own."""

    conda: str | None = None
    path: Path | None = None


@dataclass(frozen=True)
class Platform:
    image: str
    base: str | None  # what `images` builds it from, if it is one of ours
    gpu: str


@dataclass(frozen=True)
class Nightly:
    hosts: list[str]
    shards: int
    sbatch: list[str]
    wait: float


@dataclass(frozen=True)
class Row:
    names: dict[str, list[str]]  # for the axes that the row names
    trials: int
    duration: float
    timeout: float | None


@dataclass(frozen=True)
class Suite:
    rows: list[Row]
    confirm_trials: int


@dataclass
class Matrix:
    path: Path
    cases_folder: Path
    known_issues: Path
    test_double: bool
    cases: dict[str, Case]
    allocators: dict[str, Allocator]
    toolkits: dict[str, Source]
    drivers: dict[str, Source]
    envs: dict[str, dict[str, str]]
    platforms: dict[str, Platform]  # without the host
    nightly: Nightly
    defaults: dict[str, list[str]] = field(default_factory=dict)
    suites: dict[str, Suite] = field(default_factory=dict)

    def names(self, axis: str) -> list[str]:
        return {
            "case": list(self.cases),
            "allocator": list(self.allocators),
            "link": ["preload", "shared", "static"],
            "toolkit": list(self.toolkits),
            "cudart": ["shared", "static"],
            "driver": list(self.drivers),
            "platform": [HOST, *self.platforms],
            "env": list(self.envs),
        }[axis]

    def matching(self, axis: str, glob: str) -> list[str]:
        """Raises BadInput if there is none: a misspelt name must not shrink a run in silence."""
        names = self.names(axis)
        found = [name for name in names if fnmatch.fnmatchcase(name.lower(), glob.strip().lower())]
        if not found:
            raise BadInput(f"no {axis} matches '{glob}'; {hint(glob, names)}")
        return found

    def add(self, axis: str, assignment: str) -> str:
        """Takes NAME=PATH from --add-allocator or --add-driver, and adds it to every row."""
        option = f"--add-{axis} {assignment}"
        name, _, place = assignment.partition("=")
        if not place or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}", name):
            raise BadInput(f"{option}: write NAME=PATH, with a name of letters, digits and ._+-")
        if name.lower() in [NONE, *map(str.lower, self.names(axis))]:
            raise BadInput(f"{option}: the name '{name}' is taken")
        path = _absolute(Path.cwd(), place)
        if axis == "allocator":
            self.allocators[name] = Allocator(path=require_file(path, option))
        else:
            require_file(path / "libcuda.so.1", option)
            self.drivers[name] = Source(path=path)
        rows = [row.names for suite in self.suites.values() for row in suite.rows]
        for names in (self.defaults, *rows):
            if axis in names:
                names[axis].append(name)
        return f"{name}={path}"


def require_file(path: Path, context: str) -> Path:
    if not path.is_file():
        raise BadInput(f"{context}: {path} {'is no file' if path.exists() else 'does not exist'}")
    if not os.access(path, os.R_OK):
        raise BadInput(f"{context}: {path} is not readable")
    return path


def _absolute(folder: Path, text: str) -> Path:
    return Path(os.path.abspath(folder / os.path.expanduser(text)))


def _holds_variables(place: Place) -> bool:
    match place:
        case ("envs", _) | ("allocators", _, "env"):
            return True
    return False


def read_matrix(path: Path) -> Matrix:
    source = document.read(path, "matrix", _holds_variables)
    data = source.data
    folder = path.absolute().parent
    cases = _absolute(folder, data["cases"]) if "cases" in data else ROOT / "cases"
    known = _absolute(folder, data.get("known-issues", "known-issues.yaml"))
    if "known-issues" not in data and not known.exists():
        known = ROOT / "known-issues.yaml"
    envs = {name: values or {} for name, values in (data.get("envs") or {}).items()}
    allocators = data.get("allocators") or {}
    matrix = Matrix(
        path=path.absolute(),
        cases_folder=cases,
        known_issues=known,
        test_double=data.get("test-double") == "true",
        cases=read_cases(cases),
        # glibc is always there, since every other allocator needs it as a control.
        allocators={"glibc": Allocator()} | {name: _allocator(source, name) for name in allocators},
        toolkits=_sources(source, "toolkits", "host"),
        drivers=_sources(source, "drivers", "installed"),
        envs={"plain": {}} | envs,
        platforms=_platforms(source),
        nightly=_nightly(data.get("nightly") or {}),
    )
    usual = [name for name in matrix.allocators if name in _USUAL_ALLOCATORS]
    matrix.defaults = {axis: matrix.names(axis)[:1] for axis in AXES}
    matrix.defaults["case"] = matrix.names("case")
    matrix.defaults["allocator"] = usual if len(usual) > 1 else matrix.names("allocator")
    matrix.defaults |= _axis_names(source, matrix, ("defaults",), data.get("defaults") or {})
    for name, suite in (data["suites"] or {}).items():
        matrix.suites[name] = _suite(source, matrix, name, suite)
    return matrix


def _inherited(source: Document, name: str) -> dict[str, Any]:
    """The allocator's keys, on top of those of the allocators that it is `like`."""
    entries = {"glibc": None} | source.data["allocators"]
    chain = [name]
    while parent := (entries[chain[-1]] or {}).get("like"):
        place = ("allocators", chain[-1], "like")
        if parent in chain:
            raise source.error(place, f"`like` goes in a circle: {' -> '.join([*chain, parent])}")
        if parent not in entries:
            raise source.error(place, f"no allocator is named '{parent}'; {hint(parent, entries)}")
        chain.append(parent)
    keys: dict[str, Any] = {}
    for own in (entries[link] or {} for link in reversed(chain)):
        if any(key in own for key in _SOURCES):
            keys = {key: value for key, value in keys.items() if key not in _SOURCES}
        keys |= own | {"env": keys.get("env", {}) | (own.get("env") or {})}
    return keys


def _allocator(source: Document, name: str) -> Allocator:
    keys = _inherited(source, name)
    given = [key for key in _SOURCES if key in keys]
    own = source.data["allocators"][name] or {}
    fault = None
    if len(given) > 1:
        fault = f"has both `{given[0]}` and `{given[1]}`; keep one"
    elif name == "glibc" and (given or keys["env"]):
        fault = "is every other allocator's control and must stay plain; use another name"
    elif "conda" in keys and "library" not in keys:
        fault = "needs `library`, the file name of the package's shared library"
    elif "library" in own and "conda" not in keys:
        fault = "has `library` without `conda`; use `system` or `path` instead"
    elif not given and not ("like" in keys or name.startswith("glibc")):
        # Otherwise a column named tcmalloc could hold glibc's results.
        fault = "needs `conda`, `system` or `path`; or `like: glibc`"
    elif not given and keys.keys() & {"archive", "forwarder"}:
        fault = "is the host's glibc, which has no `archive` or `forwarder`"
    elif "forwarder" in keys and "archive" in keys:
        fault = "cannot have both `forwarder` and `archive`"
    if fault:
        raise source.error(("allocators", name), f"allocator '{name}' {fault}")
    return Allocator(
        conda=tuple(map(_spec, as_list(keys.get("conda")))),
        system=tuple(as_list(keys.get("system"))),
        path=_absolute(source.path.parent, keys["path"]) if "path" in keys else None,
        library=keys.get("library"),
        archive=keys.get("archive"),
        forwarder="forwarder" in keys,
        env=keys["env"],
    )


def _spec(text: str) -> str:
    return re.sub(r" *==? *", "=", text)


def _sources(source: Document, section: str, own: str) -> dict[str, Source]:
    sources = {}
    for name, entry in (source.data.get(section) or {own: None}).items():
        keys = entry or {}
        place = (section, name)
        if name == NONE:
            raise source.error(place, f"the name '{NONE}' is kept for controls")
        if name == own and keys:
            raise source.error(place, f"'{own}' is whatever the host has; use another name")
        if name != own and len(keys) != 1:
            raise source.error(place, f"'{name}' needs either `conda` or `path`")
        sources[name] = Source(
            conda=_spec(keys["conda"]) if "conda" in keys else None,
            path=_absolute(source.path.parent, keys["path"]) if "path" in keys else None,
        )
    return sources


def _platforms(source: Document) -> dict[str, Platform]:
    platforms = {}
    for name, entry in (source.data.get("platforms") or {}).items():
        keys = entry or {}
        if name == HOST and keys:
            raise source.error(("platforms", name), "'host' is no container; use another name")
        if name == HOST:
            continue
        if not keys.keys() & {"image", "base"}:
            raise source.error(("platforms", name), f"'{name}' needs `image` or `base`")
        image = keys.get("image", f"allocmatrix-{name.replace('+', '-')}")
        platforms[name] = Platform(image, keys.get("base"), keys.get("gpu", "auto"))
    return platforms


def _nightly(keys: dict[str, Any]) -> Nightly:
    return Nightly(
        hosts=list(dict.fromkeys(as_list(keys.get("hosts")))),
        shards=int(keys.get("shards", 1)),
        sbatch=as_list(keys.get("sbatch")),
        wait=float(keys.get("wait", 12 * 3600)),
    )


def _axis_names(
    source: Document, matrix: Matrix, place: Place, keys: dict[str, Any]
) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for axis in (axis for axis in AXES if axis in keys):
        for index, glob in enumerate(as_list(keys[axis])):
            try:
                names.setdefault(axis, []).extend(matrix.matching(axis, glob))
            except BadInput as error:
                raise source.error((*place, axis, index), str(error)) from error
    return names


def _suite(source: Document, matrix: Matrix, name: str, entry: Any) -> Suite:
    bare = isinstance(entry, list)
    suite = {"rows": entry} if bare else entry
    place: Place = ("suites", name) if bare else ("suites", name, "rows")
    rows = []
    for index, row in enumerate(suite["rows"]):
        keys = suite | (row or {})
        names = _axis_names(source, matrix, (*place, index), keys)
        used = matrix.defaults | names
        archives = (matrix.allocators[allocator].archive for allocator in used["allocator"])
        if set(used["link"]) == {"static"} and not any(archives):
            raise source.error((*place, index), "no allocator of this row has an `archive` to link")
        rows.append(
            Row(
                names=names,
                trials=int(keys.get("trials", 1)),
                duration=float(keys.get("duration", 1)),
                timeout=float(keys["timeout"]) if "timeout" in keys else None,
            )
        )
    return Suite(rows, confirm_trials=int(suite.get("confirm-trials", 30)))
