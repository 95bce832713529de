#!/bin/sh
# Installs the distribution's tcmalloc, jemalloc and mimalloc, and the libstdc++ that ours need.
set -eu

if command -v apt-get > /dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    # The names change with the soname and with the move to a 64-bit time_t.
    allocators=$(apt-cache pkgnames lib | grep -E '^lib(tcmalloc-minimal|jemalloc|mimalloc)[0-9]')
    # shellcheck disable=SC2086
    apt-get install --yes --no-install-recommends libstdc++6 $allocators
    rm -rf /var/lib/apt/lists/*
else
    dnf install --assumeyes epel-release libstdc++
    # One that the distribution lacks only has its cells skipped.
    dnf install --assumeyes --setopt=strict=0 gperftools-libs jemalloc mimalloc
    dnf clean all
fi
