"""The runner scripts: command line, planning, downloads, and the calls of CMake and CTest."""

RELEASE = "0.1.0"
