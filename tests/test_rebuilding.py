"""What runs must be what the record's hashes name, whatever the files' dates say."""

import os
import shutil

from allocmatrix.packages import Wanted
from harness import store

CASE = '/* A case.\n * kind: control\n */\n#include "case.h"\nvoid case_run(void) {{ {} }}\n'


def backdate(path):
    os.utime(path, (1_000_000_000, 1_000_000_000))


def test_a_case_that_is_replaced_by_an_older_file_is_rebuilt(harness):
    matrix = harness.write("m.yaml", "cases: cases\nsuites: {all: [{}]}")
    for body, verdict in (("", "pass"), ("abort();", "crash")):
        backdate(harness.write("cases/own/one.c", CASE.format(body)))
        assert harness("run", "--matrix", matrix, "--json").cell()["verdict"] == verdict


def test_an_archive_that_is_replaced_by_an_older_file_is_relinked(harness):
    packaged = store().install(Wanted(("gperftools=2.18.1",))).folder / "lib"
    harness.write("cases/own/one.c", CASE.format(""))
    shutil.copy(packaged / "libtcmalloc_minimal.so.4", harness.folder / "own.so")
    own = "allocators: {own: {path: own.so, archive: own.a}}\n"
    matrix = harness.write("m.yaml", own + "cases: cases\nsuites: {all: [{link: static}]}")
    empty = b"!<arch>\n"
    for contents, verdict in (
        ((packaged / "libtcmalloc_minimal.a").read_bytes(), "pass"),
        (empty, "invalid"),
    ):
        (harness.folder / "own.a").write_bytes(contents)
        backdate(harness.folder / "own.a")
        assert harness("run", "--matrix", matrix, "--json").cell()["verdict"] == verdict
