# yaml-language-server: $schema=schemas/matrix.schema.json
# The axes and the suites. docs/matrix.md is the reference; matrix.lock pins every download.
schema: 1

allocators:
  glibc: {}

  # What the platform's own package manager installs. If it is not installed, it is downloaded into
  # the cache.
  tcmalloc:
    distribution:
      apt: libtcmalloc-minimal4*
      apt-archive: libgoogle-perftools-dev
      dnf: gperftools-libs
      otherwise: tcmalloc-conda
    library: libtcmalloc_minimal.so.4
    archive: libtcmalloc_minimal.a
  tcmalloc-full:
    distribution:
      apt: [libgoogle-perftools4*, libunwind8]
      dnf: [gperftools-libs, libunwind]
      otherwise: tcmalloc-full-conda
    library: libtcmalloc.so.4
  jemalloc:
    distribution:
      apt: libjemalloc2
      apt-archive: libjemalloc-dev
      dnf: jemalloc
      otherwise: jemalloc-conda
    library: libjemalloc.so.2
    archive: libjemalloc_pic.a
  mimalloc:
    distribution: {apt: "libmimalloc[0-9]*", dnf: mimalloc, otherwise: mimalloc-conda}
    library: libmimalloc.so.[0-9]

  # conda-forge's builds
  tcmalloc-conda:
    conda: gperftools=2.18.1
    library: libtcmalloc_minimal.so.4
    archive: libtcmalloc_minimal.a
  tcmalloc-full-conda:
    conda: [gperftools=2.18.1, libunwind=1.8.3]
    library: libtcmalloc.so.4
  tcmalloc-debug-conda: {conda: gperftools=2.18.1, library: libtcmalloc_minimal_debug.so.4}
  jemalloc-conda: {conda: libjemalloc=5.3.1, library: libjemalloc.so.2}
  tcmalloc-2.10: {conda: gperftools=2.10, library: libtcmalloc_minimal.so.4}
  jemalloc-5.2: {conda: libjemalloc=5.2.1, library: libjemalloc.so.2}
  jemalloc-4.5: {conda: jemalloc=4.5.0, library: libjemalloc.so.2}
  # These export no malloc, so a thin library of ours forwards to them. Nobody else runs them that
  # way, so they are in no suite.
  mimalloc-conda: {conda: mimalloc=3.4.1, library: libmimalloc.so.3, forwarder: mimalloc}
  mimalloc-3.1: {like: mimalloc-conda, conda: mimalloc=3.1.5}

  # Built here from upstream's sources, at upstream's defaults. That takes minutes and a way to those
  # sources, so they are in no suite: ask for them with --allocator '*-upstream'.
  tcmalloc-upstream:
    tarball: https://github.com/gperftools/gperftools/archive/refs/tags/gperftools-2.16.tar.gz
    sha256: 737be182b4e42f5c7f595da2a7aa59ce0489a73d336d0d16847f2aa52d5221b4
    archive: libtcmalloc_minimal.a
    explicit: true
  jemalloc-upstream:
    tarball: https://github.com/jemalloc/jemalloc/releases/download/5.3.0/jemalloc-5.3.0.tar.bz2
    sha256: 2db82d1e7119df3e71b7640219b6dfe84789bc0537983c3b7ac4f7189aecfeaa
    archive: libjemalloc_pic.a
    explicit: true
  mimalloc-upstream:
    git: https://github.com/microsoft/mimalloc
    rev: v3.0.1
    archive: libmimalloc.a
    explicit: true

  # Whatever is installed under these file names. Nothing is downloaded for them.
  tcmalloc-system: {system: libtcmalloc_minimal.so.4, archive: libtcmalloc_minimal.a}
  jemalloc-system: {system: libjemalloc.so.2, archive: libjemalloc_pic.a}
  mimalloc-system: {system: [libmimalloc.so.3, libmimalloc.so.2]}

  # Settings that people run
  glibc-mmap: {like: glibc, env: {MALLOC_MMAP_THRESHOLD_: 1048576}}
  glibc-arenas: {like: glibc, env: {MALLOC_ARENA_MAX: 4}}
  tcmalloc-release: {like: tcmalloc, env: &release {TCMALLOC_RELEASE_RATE: 200}}
  tcmalloc-decommit: {like: tcmalloc, env: &decommit {TCMALLOC_AGGRESSIVE_DECOMMIT: 1}}
  jemalloc-throughput:
    like: jemalloc
    env: &throughput
      MALLOC_CONF: oversize_threshold:1,background_thread:true,metadata_thp:auto,dirty_decay_ms:-1,muzzy_decay_ms:-1
  jemalloc-background: {like: jemalloc, env: &background {MALLOC_CONF: "background_thread:true,dirty_decay_ms:10"}}
  jemalloc-thp: {like: jemalloc, env: &thp {MALLOC_CONF: "thp:always"}}
  mimalloc-purge:
    like: mimalloc
    env: &purge {MIMALLOC_PURGE_DELAY: 0}
    older: {than: "2.1.2", env: {MIMALLOC_DECOMMIT_DELAY: 0}}
  mimalloc-keep:
    like: mimalloc
    env: &keep {MIMALLOC_PURGE_DELAY: -1}
    older: {than: "2.1.2", env: {MIMALLOC_ALLOW_DECOMMIT: 0}}
  mimalloc-large-pages:
    like: mimalloc
    env: &large-pages {MIMALLOC_ALLOW_LARGE_OS_PAGES: 1}
    older: {than: "2.1.2", env: {MIMALLOC_LARGE_OS_PAGES: 1}}

  tbbmalloc: {conda: tbb=2022.3.0, library: libtbbmalloc_proxy.so.2}
  # Keeps C++ exceptions with libgcc_s, although the full tcmalloc brings libunwind.
  tcmalloc-full-libgcc: {like: tcmalloc-full, ahead: libgcc_s.so.1, explicit: true}
  # As when one is preloaded into a program that links the other.
  jemalloc-over-tcmalloc: {like: jemalloc, second: tcmalloc}

  # These check the heap, and so expose damage that the others would hide.
  glibc-debug: {system: libc_malloc_debug.so.0, env: {MALLOC_CHECK_: 3, MALLOC_PERTURB_: 165}}
  tcmalloc-debug:
    distribution: {apt: libtcmalloc-minimal4*, dnf: gperftools-libs, otherwise: tcmalloc-debug-conda}
    library: libtcmalloc_minimal_debug.so.4
  jemalloc-junk: {like: jemalloc, env: &junk {MALLOC_CONF: "junk:true"}}
  scudo:
    conda: compiler-rt_{subdir}=19.1.7
    library: libclang_rt.scudo_standalone-*.so
    link: preload
  # abort_on_error makes a finding a crash, with a stack, instead of exit 1.
  asan:
    conda: libsanitizer=14.3.0
    library: libasan.so.8
    link: preload
    env: {ASAN_OPTIONS: "abort_on_error=1:protect_shadow_gap=0:replace_intrin=0:detect_leaks=0"}
  asan-default: {like: asan, env: {ASAN_OPTIONS: "abort_on_error=1"}}

  # The same settings on conda-forge's builds. Older records' replay commands name these.
  tcmalloc-release-conda: {like: tcmalloc-conda, env: *release, explicit: true}
  tcmalloc-decommit-conda: {like: tcmalloc-conda, env: *decommit, explicit: true}
  jemalloc-throughput-conda: {like: jemalloc-conda, env: *throughput, explicit: true}
  jemalloc-background-conda: {like: jemalloc-conda, env: *background, explicit: true}
  jemalloc-thp-conda: {like: jemalloc-conda, env: *thp, explicit: true}
  jemalloc-junk-conda: {like: jemalloc-conda, env: *junk, explicit: true}
  jemalloc-over-tcmalloc-conda: {like: jemalloc-conda, second: tcmalloc-conda, explicit: true}
  mimalloc-purge-conda: {like: mimalloc-conda, env: *purge, explicit: true}
  mimalloc-keep-conda: {like: mimalloc-conda, env: *keep, explicit: true}
  mimalloc-large-pages-conda: {like: mimalloc-conda, env: *large-pages, explicit: true}

# Parts are fetched only for the cells that need them.
toolkits:
  "11.8":
    pypi: [nvidia-cuda-runtime-cu11=11.8.89, nvidia-cuda-nvcc-cu11=11.8.89]
    parts: &tools-12 {sanitizer: cuda-sanitizer-api=12.9.79, cupti: cuda-cupti=12.9.79}
  "12.2": {conda: cuda-cudart=12.2.140, parts: *tools-12}
  "12.6": {conda: cuda-cudart=12.6.77, parts: *tools-12}
  "12.9":
    conda: cuda-cudart=12.9.79
    parts:
      sanitizer: cuda-sanitizer-api=12.9.79
      cupti: cuda-cupti=12.9.79
      nvrtc: cuda-nvrtc=12.9.86
      nvjitlink: libnvjitlink=12.9.86
      nvcc:
        - cuda-nvcc-tools=12.9.86
        - cuda-nvcc-dev_{subdir}=12.9.86
        - cuda-nvvm-tools=12.9.86
        - cuda-crt-tools=12.9.86
        - cuda-cccl_{subdir}=12.9.27
  "13.0":
    conda: cuda-cudart=13.0.96
    parts: {sanitizer: cuda-sanitizer-api=13.2.23, cupti: cuda-cupti=13.0.85}
  "13.2":
    conda: cuda-cudart=13.2.75
    parts: {sanitizer: cuda-sanitizer-api=13.2.23, cupti: cuda-cupti=13.2.23}
  host: {}

drivers:
  installed: {}
  compat-575: {conda: cuda-compat-impl=575.57.08}
  compat-590: {conda: cuda-compat-impl=590.48.01}
  compat-595: {conda: cuda-compat-impl=595.45.04}

# `./allocmatrix images` builds these. Any image that the engine has can be one too: {image: NAME}.
platforms:
  ubuntu-22.04: {base: "ubuntu:22.04"}
  ubuntu-24.04: {base: "ubuntu:24.04"}
  debian-12: {base: "debian:12"}
  debian-13: {base: "debian:13"}
  rocky-9: {base: "rockylinux/rockylinux:9"}

# Your own programs, as the cases try/NAME. docs/try.md has the keys.
# workloads:
#   train: {command: python3 train.py, folder: examples, files: train.py, needs: device}

# One Slurm node feature, or one runner label, for each kernel module. Put your site's here.
nightly:
  hosts: [nvidia-580, nvidia-595]
  shards: 2
  sbatch: [--gres=gpu:1]

envs:
  plain: {}
  visible-valid: {CUDA_VISIBLE_DEVICES: "{gpu}"}
  visible-invalid: {CUDA_VISIBLE_DEVICES: 100}
  unrelated: {UNRELATED_VARIABLE: 100}
  lazy-loading: {CUDA_MODULE_LOADING: LAZY}
  eager-loading: {CUDA_MODULE_LOADING: EAGER}
  # Contexts are made faster with one hardware queue, which few programs run with.
  fast-screen: {CUDA_DEVICE_MAX_CONNECTIONS: 1}

# What a row gets for an axis that it leaves out. A selector on the command line replaces these.
defaults:
  case: # the quick suite's; the others name their own
    - first_call/*
    - loading/*
    - late_loading/allocator
    - late_loading/allocator_with_cxx_plugin
    - entry_points/*
    - cxx/*
    - growth/dropped_buffers
    - async_alloc/*
    - churn/*
    - teardown/*
    - bounds/read_inside_pool
    - pinning/free_while_registered
  allocator: [glibc, tcmalloc, jemalloc, mimalloc]
  toolkit: "12.9" # the newest that runs on every driver from 525 on
  driver: installed

# Saved selectors, for --profile. Put your own stack here.
profiles:
  usual:
    allocator: [glibc, tcmalloc, jemalloc, mimalloc]
    link: preload
    toolkit: "12.9"
    cudart: shared
    platform: host
    env: plain
    tool: native

suites:
  quick:
    duration: 0.3
    confirm-trials: 20
    rows:
      - {}
      # These need no device, so with a compat driver they test real code on any host.
      - {case: [first_call/*, loading/*], driver: compat-595}
      - case: [first_call/cu_init, first_call/mem_get_info]
        link: [shared, static]
        driver: &anywhere [installed, compat-595]
      - case: first_call/get_device_count
        env: &visibility [plain, visible-*, unrelated]
        driver: *anywhere
      - case: first_call/get_device_count
        toolkit: "*"
        cudart: "*"
        allocator: [glibc, tcmalloc]
        driver: *anywhere
      - {case: async_alloc/pairs_device_sync, cudart: static}
      # Most Dockerfiles that preload tcmalloc name the full library.
      - {case: cxx/*, allocator: tcmalloc-full}
      # cuBLAS is the host's own, so try the other major version too.
      - {case: teardown/cublas_unload, toolkit: "13.0"}
      # These fail only now and then. With one trial each, that would seem to be the fault of
      # whichever allocator met it.
      - {case: pinning/free_while_registered, trials: 6}
      - {case: teardown/busy_threads, trials: 10}

  nightly:
    trials: 12 # finds 98 in 100 of the cells that fail 30% of the time
    fresh-trials: 1
    enough-trials: 30 # bound a cell's rate below 10%
    duration: 2
    confirm-trials: 100
    known-trials: 10
    rows:
      - {case: "*", driver: "*", fresh-trials: 3}
      # The other builds and axes get two trials a night, which add up until something changes.
      # With its default options ASan lets no context be made, so a few cases say it all.
      - case: "*"
        trials: 2
        allocator: &usable
          - glibc*
          - tcmalloc
          - jemalloc
          - mimalloc
          - tcmalloc-full
          - tcmalloc-conda
          - jemalloc-conda
          - tcmalloc-2.10
          - jemalloc-[0-9].*
          - jemalloc-over-tcmalloc
          - tbbmalloc
          - tcmalloc-release
          - tcmalloc-decommit
          - tcmalloc-debug
          - jemalloc-throughput
          - jemalloc-background
          - jemalloc-thp
          - jemalloc-junk
          - mimalloc-purge
          - mimalloc-keep
          - mimalloc-large-pages
          - scudo
          - asan
      - {case: mixed/*, allocator: *usable, trials: 6}
      - {case: [first_call/cu_init, first_call/mem_get_info], allocator: asan*, trials: 2}
      - {case: first_call/*, link: "*", driver: "*", trials: 2}
      - {case: first_call/*, env: *visibility, trials: 2}
      - case: &basics [first_call/cu_init, loading/*, late_loading/*, entry_points/*, cxx/*]
        trials: 2
        allocator: &builds
          - glibc
          - tcmalloc
          - jemalloc
          - mimalloc
          - tcmalloc-full
          - tcmalloc-conda
          - jemalloc-conda
          - tcmalloc-2.10
          - jemalloc-[0-9].*
          - jemalloc-over-tcmalloc
          - tbbmalloc
          - "*-debug"
          - scudo
          - asan
        link: "*"
        driver: *anywhere
      - case: [first_call/*, async_alloc/*, teardown/*, memory/*, graphs/*, overruns/*]
        trials: 2
        allocator: [glibc, tcmalloc]
        toolkit: "*"
        cudart: "*"
      - {case: mixed/*, allocator: [glibc, tcmalloc], toolkit: "*", cudart: "*", trials: 6}
      - {case: [compilers/*, plugins/*, teardown/cublas_unload], toolkit: ["13.0", host], trials: 2}
      - {case: [late_loading/races_first_call, plugins/*], env: "*-loading", trials: 2}
      - {case: async_alloc/*, cudart: static, driver: "*", trials: 2}
      - {case: [bounds/*, memory/*, churn/*], allocator: [glibc, tcmalloc], tool: memcheck, trials: 1}
      # Under glibc, no block could be freed through another allocator than made it.
      - {case: "*", driver: "*", allocator: tcmalloc, tool: audit, trials: 1}
      - {case: [pinning/free_while_registered, pinning/*register_*_free], trials: 15}
      - {case: teardown/*_threads, driver: "*", trials: 20}
      # Under several allocators these hang, and the usual deadline would cost an hour.
      - {case: fork/busy_*, allocator: *usable, timeout: 15, trials: 2}
      - {case: "*", platform: "*", trials: 2}
      - {case: mixed/*, platform: "*", trials: 6}
      - {case: *basics, platform: "*", allocator: *builds, driver: *anywhere, trials: 2}

  # Enough for an answer in the grid, on the builds and drivers that you select.
  full:
    trials: 3
    duration: 0.3
    confirm-trials: 5
    rows:
      - {case: "*"}
      - {case: mixed/*, trials: 15} # there are two, so each case in them gets 30
      - {case: teardown/*_threads, trials: 20}
      # Five samples of every number
      - {case: [growth/*, compilers/nvrtc_growth, address_space/many_pools, address_space/smallest_limit], trials: 5}
      # These vary so much that `check` needs ten.
      - {case: [timing/*, growth/module_loads, growth/staging_buffers], trials: 10}
      - {case: teardown/cublas_unload, toolkit: "13.0"}
      - {case: fork/busy_*, timeout: 15}
      - {case: "*", allocator: tcmalloc, tool: audit, trials: 1}
      - {case: teardown/busy_threads, allocator: tcmalloc, tool: audit, trials: 20}

  soak:
    duration: 600
    confirm-trials: 5
    rows:
      - {case: async_alloc/*, cudart: static}
      - {case: churn/*}
      # Damage to the heap shows soonest where threads come and go, and at the exit.
      - case: [async_alloc/*, threads/*, graphs/pool_allocation, teardown/thread_exit_destructor]
        allocator: &checking ["*-debug", jemalloc-junk, scudo, asan]
      - {case: [teardown/free_*, teardown/live_*, teardown/joined_threads], allocator: *checking, trials: 200}
