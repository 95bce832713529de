#!/bin/sh
# CTest runs this in the build folder after its last test, and fails if this does. That keeps a run
# in which every test was skipped, or none was selected, from exiting 0.
[ -n "$ALLOCMATRIX_CTEST_FINISHES" ] || exit 0
stage/bin/allocmatrix-cell finish some || exit
exec stage/bin/allocmatrix-judge run --known=stage/known-issues.json "$ALLOCMATRIX_RUN"
