# yaml-language-server: $schema=schemas/known-issues.schema.json
# Failures that are understood. They stay in the table, and do not fail a run.
schema: 1

issues:
  deep-bind-frees-through-glibc:
    where:
      case: [loading/deep_bind_driver, loading/deep_bind_plugin]
      allocator: "!glibc*"
    signature:
      # glibc reads the other allocator's block as its own, so the complaint depends on chance.
      - outcome: crash
        code: SIGABRT
        phase: run
        message: ["free(): *", "munmap_chunk(): *", "double free or corruption*"]
      - {outcome: crash, code: SIGSEGV, phase: run}
    cause: >-
      A library opened with RTLD_DEEPBIND frees through glibc what libc's own functions got from the
      replacement allocator. A plugin with no CUDA does the same, so the driver is not to blame.
    workaround: Open the driver without RTLD_DEEPBIND, as first_call/cu_init does.

  registration-outlives-free: &outlives
    where:
      case: pinning/free_while_registered
      allocator: [glibc, tcmalloc-decommit, mimalloc-purge]
    signature: {outcome: corrupt, phase: run, message: "the device got the freed block's data"}
    cause: >-
      The allocator gives a freed block's pages back to the kernel and later gets new ones at the
      same address. The driver still has the old pages pinned, and copies from them with no error.
    workaround: Call cudaHostUnregister before free.

  registration-outlives-free-in-mimalloc-3.0:
    <<: *outlives
    where: {case: pinning/free_while_registered, allocator_version: libmimalloc3 3.0.*}

  registration-outlives-free-in-jemalloc:
    <<: *outlives
    where: {case: pinning/free_while_registered, allocator: jemalloc*}
    intermittent: true

  copy-crosses-stale-registration:
    where: {case: pinning/free_while_registered, allocator: jemalloc*}
    signature: {outcome: fail, code: cuda 1, phase: run, message: cudaMemcpy returned *}
    intermittent: true
    cause: >-
      jemalloc starts a large block at a random offset in its first page. The next block then lies
      partly outside the range that is still registered, and the driver refuses to copy across the
      edge.
    workaround: Call cudaHostUnregister before free.

  exit-with-busy-threads:
    where: {case: teardown/busy_threads}
    signature: {outcome: crash, code: SIGSEGV, phase: exit}
    intermittent: true
    cause: >-
      The CUDA runtime tears itself down in an exit handler while other threads are inside it. CUDA
      leaves such use undefined, and it crashes under glibc too.
    workaround: Join every thread that calls CUDA before returning from main or calling exit.

  dynamic-tls-recursion:
    where:
      case: [loading/dlopen_runtime, loading/dlopen_tls_plugin, teardown/cublas_unload]
      allocator: jemalloc
      glibc: "2.39"
    signature: {outcome: crash, code: SIGSEGV, phase: run}
    cause: >-
      conda-forge builds jemalloc with dynamic thread-local storage. Once a library with such storage
      is loaded, glibc 2.39's __tls_get_addr calls free, whose first act is to call __tls_get_addr,
      until the stack overflows.
    workaround: Use a jemalloc built with initial-exec TLS, as Debian's is.
