"""Refuses a package with an entry that leads outside the folder it is unpacked in.

The unpackers write nothing there either, but they drop or move such entries in silence.
"""

import os
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import zstandard

from allocmatrix.errors import NoAnswer


def _of_tar(archive: tarfile.TarFile) -> Iterator[tuple[str, str]]:
    for entry in archive:
        start = os.path.dirname(entry.name) if entry.issym() else ""
        yield entry.name, os.path.join(start, entry.linkname)


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each name, and what it links to."""
    if path.suffix == ".bz2":
        with tarfile.open(path) as archive:
            yield from _of_tar(archive)
        return
    with zipfile.ZipFile(path) as outer:
        for name in outer.namelist():
            yield name, ""
            if path.suffix == ".conda" and name.endswith(".tar.zst"):
                with (
                    zstandard.ZstdDecompressor().stream_reader(outer.open(name)) as stream,
                    tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive,
                ):
                    yield from _of_tar(archive)


def require_contained(path: Path) -> None:
    try:
        for name, target in _entries(path):
            if any(os.path.normpath(it).split("/")[0] in ("", "..") for it in (name, target)):
                raise NoAnswer(
                    f"{path.name} was refused: its entry {name} leads outside its folder"
                )
    except (tarfile.TarError, zipfile.BadZipFile, zstandard.ZstdError, EOFError) as error:
        raise NoAnswer(f"cannot unpack {path}: {error}") from error
