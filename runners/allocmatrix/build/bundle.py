"""Packs a built stage into an archive that runs on a host with nothing but a driver."""

import glob
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from allocmatrix.build.builder import Build
from allocmatrix.build.checksums import CHECKSUMS, write_checksums
from allocmatrix.build.plan_file import PLAN_FILES, planned_lines
from allocmatrix.provision import toolchain
from allocmatrix.util.errors import BadInput, Damaged
from allocmatrix.util.files import ROOT, say, write_if_changed
from allocmatrix.util.libraries import glibc_needed, version_key

TOP = "allocmatrix-bundle"
PART_LIMIT = 1000
_OLDEST_GLIBC = "2.28"  # that the harness itself runs on
Mode = Literal["w:gz", "w:xz", "w"]
_MODES: dict[str, Mode] = {".tar.gz": "w:gz", ".tgz": "w:gz", ".tar.xz": "w:xz", ".tar": "w"}
_OWN_FILES = Path(__file__).with_name("bundle_files")


def archive_mode(output: Path) -> Mode:
    for suffix, mode in _MODES.items():
        if output.name.endswith(suffix):
            return mode
    raise BadInput(f"--output {output}: the name must end in {', '.join(_MODES)}")


def parse_size(text: str) -> int:
    """As split(1) reads it: M and MiB are 1024 * 1024, MB is a million."""
    found = re.fullmatch(r"(?i)(\d+(?:\.\d+)?) ?(?:([kmg])(i?b)?|b)?", text.strip())
    if found:
        base = 1000 if (found[3] or "").lower() == "b" else 1024
        size = int(float(found[1]) * base ** " kmg".index((found[2] or " ").lower()))
        if size:
            return size
    raise BadInput(f"--part-size {text}: write a size above 0, such as 60M, 500MB or 2G")


def _below(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            yield f"{name}/{path.relative_to(folder)}", path


def carried_builds(build: Build) -> list[str]:
    """They are what the bundle tests, whatever the host that runs it has."""
    lines = []
    for name, files in build.stage.allocators.items():
        paths = [] if files.library.fault else [files.library.path, *files.companions.values()]
        glibc = max([_OLDEST_GLIBC, *filter(None, map(glibc_needed, paths))], key=version_key)
        needs = f"; needs glibc {glibc}" * (glibc != _OLDEST_GLIBC)
        package = files.package.removesuffix(f" {files.origin}")  # a source build's ends with it
        lines.append(f"{name}: {package}, {files.origin}{needs}")
    return lines


def _require_intact(build: Build) -> None:
    """Or the bundle's own checksums would vouch for the damage."""
    program = build.program("cell")
    done = subprocess.run([program, "verify", "runner"], capture_output=True, check=False)
    if done.stdout != b"intact\n":
        cause = os.fsdecode(done.stderr).strip().removeprefix("allocmatrix: ")
        raise Damaged(cause or f"{program} does not run. Delete it, and build again.")


def _contents(build: Build) -> dict[str, Path]:
    """By name in the archive. The stage may also hold what earlier plans left there."""
    stage = build.stage
    _require_intact(build)
    folders = {"bin", "lib", *(f"drivers/{name}" for name in stage.drivers)}
    write_if_changed(stage.folder / "BUILDS", "".join(f"{it}\n" for it in carried_builds(build)))
    files = {"BUILDS", *PLAN_FILES}
    for line in planned_lines(stage):
        if "unavailable" not in line:
            folders.update(line["library_path"])
            folders.update(filter(None, [line.get("tool_folder")]))
            files.update(filter(None, [line["program"]]))
            folders.update(filter(None, [line.get("workload", {}).get("staged")]))
    contents = {name: stage.folder / name for name in sorted(files)}
    for folder in sorted(folders):
        contents.update(_below(stage.folder / folder, folder))
    checksums = build.folder / f"bundle-{CHECKSUMS}"
    # A workload may write libraries into its own folder.
    searched = (it for it in folders if not it.startswith("workloads/"))
    links = (name for name, path in contents.items() if _is_alias(path))
    write_checksums(checksums, contents, searched, build.store, links)
    contents[CHECKSUMS] = checksums

    linked = [build.store.install(wanted) for wanted in (toolchain.LIBRARIES, toolchain.sysroot())]
    for licences in (*(prefix.licences for prefix in linked), *stage.licences):
        contents.update(_below(licences, "licences"))
    contents["licences/elfutils/COPYING-GPLV3"] = ROOT / "third_party" / "GPL-3.0.txt"
    contents["licences/allocmatrix/LICENSE"] = ROOT / "LICENSE"
    # The LGPL asks that whoever gets the static programs can link them anew.
    for folder in ("base", "model", "records", "supervisor", "judge", "preload", "helpers"):
        contents.update(_below(ROOT / "runners" / folder, f"source/{folder}"))
    for name in ("layers.cmake", "harness.cmake"):
        contents[f"source/{name}"] = ROOT / "cmake" / name
    # `run` goes last: an archive that was cut short then has none.
    return contents | {name: _OWN_FILES / name for name in ("README", "run")}


def write_unpacked(build: Build, folder: Path) -> Path:
    """The bundle as a folder, for hosts that share this file system. Returns its `run`."""
    for name, path in _contents(build).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / name, follow_symlinks=not _is_alias(path))
    (folder / "run").chmod(0o755)
    return folder / "run"


def _is_alias(path: Path) -> bool:
    """A link to a file beside it. Any other link leads out of the stage, and is followed."""
    return path.is_symlink() and "/" not in os.readlink(path)


def _add(archive: tarfile.TarFile, name: str, path: Path) -> None:
    entry = tarfile.TarInfo(f"{TOP}/{name}")
    entry.mtime = int(path.stat().st_mtime)
    entry.mode = 0o755 if name == "run" or os.access(path, os.X_OK) else 0o644
    if _is_alias(path):
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(path)
        archive.addfile(entry)
        return
    entry.size = path.stat().st_size
    with path.open("rb") as file:
        archive.addfile(entry, file)


def _create(path: Path, mode: Mode) -> tarfile.TarFile:
    # gzip's usual level: tarfile's own default of 9 is much slower on a driver.
    return tarfile.open(path, mode, compresslevel=6) if mode == "w:gz" else tarfile.open(path, mode)


def write_bundle(build: Build, output: Path, part_size: int | None) -> list[Path]:
    """Returns the files that were written."""
    from tqdm import tqdm  # slow to import

    contents = _contents(build)
    mode = archive_mode(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    draft = output.with_name(f".{output.name}.{os.getpid()}.part")
    say(f"Packing {len(contents)} files")
    try:
        with _create(draft, mode) as archive:
            for name, path in tqdm(contents.items(), "Packing", leave=False, disable=None):
                _add(archive, name, path)
        if part_size:
            return _cut(draft, output, part_size)
        _remove_earlier(output)
        return [draft.replace(output)]
    finally:
        draft.unlink(missing_ok=True)


def _remove_earlier(output: Path) -> None:
    """An earlier bundle of this name, whole or in parts, could be shipped in place of this one."""
    for stale in (output, *output.parent.glob(glob.escape(output.name) + ".[0-9][0-9][0-9]")):
        stale.unlink(missing_ok=True)


def _cut(whole: Path, output: Path, part_size: int) -> list[Path]:
    total = whole.stat().st_size
    count = -(-total // part_size)
    if count > PART_LIMIT:
        raise BadInput(f"--part-size would cut {total} bytes into more than {PART_LIMIT} parts")
    _remove_earlier(output)
    parts = [output.with_name(f"{output.name}.{index:03}") for index in range(count)]
    with whole.open("rb") as source:
        for part in parts:
            part.write_bytes(source.read(part_size))
    return parts
