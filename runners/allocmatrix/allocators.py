"""The `allocators` section of a matrix file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from allocmatrix.document import Document, absolute, as_list, as_spec
from allocmatrix.errors import hint

LINKS = ("preload", "shared", "static")
_SOURCES = ("conda", "system", "path")
_SETTING_PREFIXES = {
    "glibc": ("MALLOC_", "GLIBC_TUNABLES"),
    "tcmalloc": ("TCMALLOC_",),
    "jemalloc": (),
    "mimalloc": ("MIMALLOC_",),
    "tbbmalloc": ("TBB_MALLOC_",),
    "scudo": ("SCUDO_OPTIONS",),
    "asan": ("ASAN_OPTIONS", "LSAN_OPTIONS"),
}


@dataclass(frozen=True)
class Allocator:
    conda: tuple[str, ...] = ()
    system: tuple[str, ...] = ()
    path: Path | None = None
    library: str | None = None
    archive: str | None = None
    forwarder: bool = False
    env: dict[str, str] = field(default_factory=dict)
    links: tuple[str, ...] = LINKS
    second: str | None = None  # another allocator, loaded behind this one

    @property
    def is_glibc(self) -> bool:
        return not (self.conda or self.system or self.path)

    @property
    def _file_name(self) -> str:
        return (
            self.library or (self.system[0] if self.system else self.path.name if self.path else "")
        ).lower()

    @property
    def family(self) -> str:
        """The project that it is a build of, as far as its file's name tells."""
        if self.is_glibc or self.is_hosts_own:
            return "glibc"
        return next((it for it in _SETTING_PREFIXES if it in self._file_name), self._file_name)

    @property
    def is_for_debugging(self) -> bool:
        return "debug" in self._file_name

    def reads(self, variable: str) -> bool:
        if variable == "MALLOC_CONF":
            return self.family == "jemalloc"
        return variable.startswith(_SETTING_PREFIXES.get(self.family, ()))

    @property
    def is_hosts_own(self) -> bool:
        """glibc's debug library works only with the glibc that it came with."""
        return any(name.startswith("libc_malloc_debug") for name in self.system)


def read_allocators(source: Document) -> dict[str, Allocator]:
    # glibc is always there, since every other allocator needs it as a control.
    names = source.data.get("allocators") or {}
    allocators = {"glibc": Allocator()} | {name: _allocator(source, name) for name in names}
    for name, first in allocators.items():
        if not first.second:
            continue
        if fault := _fault_of_pair(first, first.second, allocators):
            raise source.error(("allocators", name, "second"), fault)
        allocators[name] = replace(first, env=allocators[first.second].env | first.env)
    return allocators


def _fault_of_pair(first: Allocator, name: str, allocators: dict[str, Allocator]) -> str | None:
    second = allocators.get(name)
    if not second:
        return f"no allocator is named '{name}'; {hint(name, allocators)}"
    if any(it.is_glibc or it.is_hosts_own for it in (first, second)):
        return "`second` pairs two allocators other than glibc's"
    if len({(it.conda, it.system, it.path, it.library) for it in (first, second)}) == 1:
        return f"the `second`, '{name}', is the same library"
    return f"'{name}' has a `second` of its own" if second.second else None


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
    elif as_list(keys.get("link")) == ["static"] and "archive" not in keys:
        fault = "needs an `archive` to be linked statically"
    elif "forwarder" in keys and "archive" in keys:
        fault = "cannot have both `forwarder` and `archive`"
    if fault:
        raise source.error(("allocators", name), f"allocator '{name}' {fault}")
    return Allocator(
        conda=tuple(map(as_spec, as_list(keys.get("conda")))),
        system=tuple(as_list(keys.get("system"))),
        path=absolute(source.path.parent, keys["path"]) if "path" in keys else None,
        library=keys.get("library"),
        archive=keys.get("archive"),
        forwarder="forwarder" in keys,
        env=keys["env"],
        links=("preload",) if "second" in keys else tuple(as_list(keys.get("link")) or LINKS),
        second=keys.get("second"),
    )
