import os
import signal

import pytest

from harness import FIXTURES, ROOT, Harness, call, compile_library

os.environ["ALLOCMATRIX_BUILD_NAME"] = os.environ.get("PYTEST_XDIST_WORKER", "gw0")
# The failures that the tests provoke must not become annotations of the job that runs them.
os.environ.pop("GITHUB_ACTIONS", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The files that take longest start first, so that the workers finish together."""
    for item in items:
        if item.path.is_relative_to(ROOT / "tests" / "system") or item.get_closest_marker("long"):
            item.add_marker("slow")
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    folders = ["system", "supervisor", "unit", "runner", "judge"]
    ranks = {ROOT / "tests" / name: rank for rank, name in enumerate(folders)}
    items.sort(key=lambda item: (item.path not in slow, ranks.get(item.path.parent, 0)))


@pytest.fixture(scope="session", autouse=True)
def no_real_gpu():
    """The tests must give the same answers on a GPU host, and leave its GPUs alone."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts a background job with SIGINT ignored, which the tests' children inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def released_runs(tmp_path_factory):
    """All the records that the first release had in results/. Its defaults were conda-forge's."""
    folder = tmp_path_factory.mktemp("released")
    assert call("tar", "-xf", FIXTURES / "schema-1-published.tar.xz", cwd=folder).code == 0
    return folder / "runs"


@pytest.fixture
def harness(tmp_path):
    return Harness(tmp_path)


@pytest.fixture(scope="module")
def module_harness(tmp_path_factory):
    return Harness(tmp_path_factory.mktemp("module"))


@pytest.fixture
def fake_driver(tmp_path):
    """Builds a folder with a stand-in for libcuda. Keywords become its -D options."""

    def build(version="999.1.2", **behaviour):
        folder = tmp_path / f"driver-{version}"
        library = folder / f"libcuda.so.{version}"
        flags = [f"-D{name}={value}" for name, value in behaviour.items()]
        compile_library(FIXTURES / "fake_driver.c", library, "-Wl,-soname,libcuda.so.1", *flags)
        (folder / "libcuda.so.1").symlink_to(library.name)
        (folder / "libnvidia-ml.so.1").symlink_to(library.name)
        return folder

    return build
