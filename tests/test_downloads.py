"""The lock file and the cache, against a channel on loopback."""

import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading

import pytest

from allocmatrix import provision, toolchain
from allocmatrix.errors import BadInput, NoAnswer
from allocmatrix.lock import host_subdir, read_lock
from allocmatrix.matrix import read_matrix
from allocmatrix.packages import Store, Wanted
from harness import ROOT

WANTED = Wanted(("example=1.0",))


def publish(channel, version, build_number):
    path = channel / host_subdir() / f"example-{version}-h_{build_number}.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        entry = tarfile.TarInfo("lib/which")
        entry.size = len(path.name)
        archive.addfile(entry, io.BytesIO(path.name.encode()))
    return path.name, {
        "name": "example",
        "version": version,
        "build": f"h_{build_number}",
        "build_number": build_number,
        "subdir": host_subdir(),
        "depends": [],
        "size": path.stat().st_size,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }


@pytest.fixture
def channel(tmp_path, monkeypatch):
    folder = tmp_path / "mirror" / "channel"
    for subdir in (host_subdir(), "noarch"):
        (folder / subdir).mkdir(parents=True)
    builds = dict(publish(folder, *build) for build in [("1.0", 1), ("1.0", 2), ("2.0", 0)])
    for subdir, packages in ((host_subdir(), builds), ("noarch", {})):
        index = {"info": {"subdir": subdir}, "packages": packages, "packages.conda": {}}
        (folder / subdir / "repodata.json").write_text(json.dumps(index))

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("ALLOCMATRIX_CHANNEL", f"http://127.0.0.1:{server.server_port}/channel")
        monkeypatch.setenv("ALLOCMATRIX_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield folder / host_subdir()
        server.shutdown()


def test_a_download_is_pinned_and_then_works_offline(channel, tmp_path):
    prefix = Store(tmp_path / "m.yaml", offline=False).install(WANTED)
    assert (prefix.folder / "lib/which").read_text() == "example-1.0-h_2.tar.bz2"
    assert "127.0.0.1" not in (tmp_path / "m.lock").read_text()
    (channel / "example-1.0-h_2.tar.bz2").unlink()
    assert Store(tmp_path / "m.yaml", offline=True).install(WANTED) == prefix


def test_a_wrong_hash_is_refused_and_spoils_nothing(channel, tmp_path):
    store = Store(tmp_path / "m.yaml", offline=False)
    store.pinned(WANTED)
    served = channel / "example-1.0-h_2.tar.bz2"
    right = served.read_bytes()
    served.write_bytes((channel / "example-2.0-h_0.tar.bz2").read_bytes())
    with pytest.raises(NoAnswer, match="was refused: its sha256"):
        store.install(WANTED)
    assert not store.is_cached(WANTED)
    served.write_bytes(right)
    assert (store.install(WANTED).folder / "lib/which").read_text() == served.name


def test_what_cannot_be_had_is_named(channel, tmp_path):
    with pytest.raises(NoAnswer, match="without --offline"):
        Store(tmp_path / "m.yaml", offline=True).install(WANTED)
    store = Store(tmp_path / "m.yaml", offline=False)
    with pytest.raises(BadInput, match="no package example=3"):
        store.install(Wanted(("example=3",)))
    (channel / "example-1.0-h_2.tar.bz2").unlink()
    with pytest.raises(NoAnswer, match="cannot download example-1"):
        store.install(WANTED)


def test_a_damaged_lock_file_is_bad_input(harness):
    with pytest.raises(BadInput, match=r"m\.lock is damaged"):
        read_lock(harness.write("m.lock", "<<<<<<< HEAD"))


def test_the_shipped_lock_pins_exactly_what_can_be_asked_for(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    packages = provision.packages_of(read_matrix(ROOT / "matrix.yaml")).values()
    asked = {key for wanted in (*packages, *toolchain.everything()) for key in wanted.keys}
    assert set(read_lock(ROOT / "matrix.lock")["linux-64"]) == asked
    assert "://" not in (ROOT / "matrix.lock").read_text()
